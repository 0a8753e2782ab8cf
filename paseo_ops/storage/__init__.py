"""The private data folder and the files in it."""
