"""From a news item to its events."""
