"""Drives nvcc and the host compiler, for every subcommand that compiles something.

`command_line` reads a compiler's arguments, from tables of its options. `steps` asks nvcc for the
commands that it would run, so that a caller can run them one at a time and edit the preprocessed
file in between. `diagnostics` reads the errors that they print. `nvcc` finds the compiler, and
makes the one command line with which `check` and `port` compile a file.

This package knows nothing of C++ source or of any subcommand, and does not load the parser.
"""
