"""The HTTP API. The command line calls it, or with no server does the same work through `Operations`."""
