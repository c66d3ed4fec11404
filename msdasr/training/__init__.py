"""Making a model: typical speech, examples cut from it, groups of speakers, and calibration."""
