- id: wayfinder
  name: wayfinder
  description: Shows proofs for the sorry holes that a commit brings. It never blocks the commit.
  entry: wayfinder hook
  language: python
  files: \.lean$
  require_serial: true
  verbose: true
