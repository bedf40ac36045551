"""Scenarios, and the worlds and samples that they describe."""
