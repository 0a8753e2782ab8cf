"""Todos and their runs: the model, the store, prompts and markers."""
