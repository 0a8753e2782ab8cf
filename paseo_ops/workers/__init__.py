"""What runs with no browser open."""
