"""Moves for mathematics. Each is worked out on numbers before Lean is asked."""
