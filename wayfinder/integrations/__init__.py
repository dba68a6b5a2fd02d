"""The ways in besides the command line and Python: an editor, a CI job and SorryDB."""
