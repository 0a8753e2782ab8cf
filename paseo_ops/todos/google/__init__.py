"""Two-way sync with one Google Tasks list."""
