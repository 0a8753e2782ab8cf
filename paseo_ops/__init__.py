"""An operations console for Paseo. The package offers no Python API; docs/configuration.md lists what is public."""
