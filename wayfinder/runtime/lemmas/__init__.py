"""Claims that a proof may need: how they are made up, and how they are tested before Lean is asked."""
