"""Which modules are kept for evaluation. Nothing that ships is learned from their proofs."""

import hashlib


def is_held_out(module: str) -> bool:
    """True for about one module in ten, by its dotted name alone."""
    return int(hashlib.sha256(module.encode()).hexdigest(), 16) % 10 == 0
