"""Sources of score differences, behind one interface."""
