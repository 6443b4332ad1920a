"""Adds checks to preprocessed CUDA and C++, with no type changed and every line where it was."""
