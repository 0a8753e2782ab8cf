"""The host's processes: who owns each, and what it holds."""
