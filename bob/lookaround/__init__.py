"""Finds questions that nobody has answered, and offers their askers help."""
