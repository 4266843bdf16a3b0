"""Bibliographic references as a screening stores them: copies, duplicates, and finding them by name."""
