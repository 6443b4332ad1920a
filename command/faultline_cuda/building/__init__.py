"""Stands in for a compiler that the command has started, and builds its files with checks."""
