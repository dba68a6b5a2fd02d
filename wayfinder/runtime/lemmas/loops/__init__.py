"""Loop invariants: `reading` finds a goal's loops, and `invariants` finds what holds at their every step."""
