"""Makes problems, solves them, and records what became of each claim."""
