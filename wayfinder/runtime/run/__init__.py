"""A whole run: from paths to a report. `runner` is the way in."""
