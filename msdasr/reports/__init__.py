"""Documents, tables and plots, for the experiment and the assessment alike."""
