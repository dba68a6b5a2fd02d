"""Training data and training. Only extraction runs without torch."""
