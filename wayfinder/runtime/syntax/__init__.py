"""Reads and edits Lean text without Lean."""
