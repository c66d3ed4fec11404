"""Words: normalizing, phrases, pronunciations and n-gram models."""
