"""Kaldi's files, both ways. Nothing here runs Kaldi."""
