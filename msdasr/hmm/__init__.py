"""HMM-GMMs over arrays: mixtures, state tying, graphs, the Viterbi search and training."""
