"""The `wayfinder` command."""
