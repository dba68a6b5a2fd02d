"""A whole run: from paths to a report. `prover` is the way in."""
