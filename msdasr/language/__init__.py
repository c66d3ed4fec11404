"""N-gram language models: their ARPA files, their estimation, and their phone graphs."""
