"""Sliced score matching. Importing the modules here imports JAX."""
