"""Real Kaldi's side of the benchmark and of the oracle tests: a GMM recipe, written from its programs."""
