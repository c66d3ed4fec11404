"""The user's one control over rejection: the log-odds that each level adds to the threshold."""

EAGERNESS = {"very-careful": 2.0, "careful": 1.0, "usual": 0.0, "eager": -1.0, "very-eager": -2.0}
TUNED_CAUTION = 1.5  # a tuned network is surer of all that its speaker says, listed or not
