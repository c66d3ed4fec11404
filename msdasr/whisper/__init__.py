"""Whisper's network: its weights, and running it on a short window."""
