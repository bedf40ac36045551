"""Figures, for the app and for notebooks."""
