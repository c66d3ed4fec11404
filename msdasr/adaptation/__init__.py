"""Moving a model toward new speech: regression classes, MLLR, MAP, and the policy that combines them."""
