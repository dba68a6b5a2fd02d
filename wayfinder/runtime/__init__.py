"""The prover. Nothing here loads torch."""
