"""Arithmetic on a goal's terms: their values, their polynomials, and certificates that relations contradict."""
