"""Front ends, which turn samples into frames, and the cache of what they make."""
