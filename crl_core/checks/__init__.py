"""Assumptions of a known model, and diagnostics of unknown data."""
