"""A simulated Paseo daemon, for `paseo-ops demo` and the tests."""
