"""What a page shows, as plain data: rows, counts, badges and controls. Pure functions of one Fleet."""
