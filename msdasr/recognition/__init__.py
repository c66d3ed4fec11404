"""Whole recognizers: front end, lexicon and HMM together, trained from a corpus, adapted to a voice, and decoded."""
