"""Turns: put together from the stream or from history, judged once, and kept in the journal."""
