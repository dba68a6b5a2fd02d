"""The proof network: declarations, their anchors and their links, in SQLite."""
