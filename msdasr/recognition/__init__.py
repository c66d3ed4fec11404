"""Using a model: its scorers, their combination, confidence, enrollment and alignment."""
