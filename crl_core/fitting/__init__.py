"""One causal model fitted to all environments, each of which replaces a single mechanism."""
