"""What a page shows, as plain data: rows, tiles, badges and controls. Pure functions of one Fleet."""
