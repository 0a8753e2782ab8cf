"""Other hosts that run paseo-ops, and the status that each tells the others."""
