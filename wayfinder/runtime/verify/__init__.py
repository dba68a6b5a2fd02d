"""Checks edits in the whole file, and writes those that pass."""
