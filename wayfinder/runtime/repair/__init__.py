"""Finds the proofs that Lean rejects, and the smallest changes that mend them."""
