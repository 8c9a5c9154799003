"""`python -m finevents` is the `finevents` command."""

from finevents.cli.main import main

main()
