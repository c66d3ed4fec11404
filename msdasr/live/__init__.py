"""Audio that has no ends yet: a microphone, or a long recording."""
