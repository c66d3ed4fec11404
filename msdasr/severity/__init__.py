"""Severity: the ten measures, the classifier, and the choice of the model that a speaker starts from."""
