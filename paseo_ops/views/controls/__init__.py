"""Every button of a row, as one typed record. `ui/handlers.py` says what each does."""
