"""The severity-dependent adaptation experiment: its stages, in order, written once."""
