"""Word errors, and whether two systems differ."""
