"""Ports files as they are written, to the types and spellings of the manual."""
