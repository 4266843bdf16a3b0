"""Tools for developing esir. They are not installed with it."""
