"""The ways to reach Lean, behind the one interface of `backend`."""
