"""Finds the accesses that a checked build of hand-ported code would not check in full."""
