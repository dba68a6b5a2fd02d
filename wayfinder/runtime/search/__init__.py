"""The search for one hole's proof: moves, the tree that they grow, and the text that comes of it."""
