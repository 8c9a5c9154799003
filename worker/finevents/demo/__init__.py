"""The whole service in one command, on an embedded broker and an embedded PostgreSQL."""
