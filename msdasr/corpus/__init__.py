"""Utterance records, and one reader for each format."""
