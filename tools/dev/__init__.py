"""The code behind ./dev."""
