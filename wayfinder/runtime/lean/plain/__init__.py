"""What can be learned from an unmodified Lean, by putting ordinary commands and tactics into a copy of the text."""
