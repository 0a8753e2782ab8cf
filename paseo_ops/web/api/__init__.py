"""The HTTP API. The command line calls it, or with no server uses its `Reads` and `Writes` directly."""
