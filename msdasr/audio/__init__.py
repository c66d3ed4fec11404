"""Samples: reading and writing them, finding speech in them, and altering them."""
