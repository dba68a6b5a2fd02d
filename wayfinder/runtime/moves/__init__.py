"""The sources of moves. Each is a function of a goal, listed in `sources.py`."""
