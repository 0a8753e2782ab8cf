"""Every change that a person can ask for, and the runner that executes and logs them."""
