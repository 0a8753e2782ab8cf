"""Every change that a person can ask for, and the one path that they all take."""
