"""Which lemmas and definitions a goal needs."""
