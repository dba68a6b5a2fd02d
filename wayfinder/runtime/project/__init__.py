"""A file's project: its toolchain, elan, Lake and git."""
