"""One read-only page over the stored events."""
