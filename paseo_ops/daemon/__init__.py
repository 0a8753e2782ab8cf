"""The client of the Paseo daemon: where it is, the wire, and a live mirror of its agents."""
