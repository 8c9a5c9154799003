"""The `finevents` command: one module for each subcommand."""
