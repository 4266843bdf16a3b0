"""Bibliographic references as a screening stores them: copies, duplicates, and finding them by name."""

TRAIT = "esir trait "
"""The prefix of a tombstone that stands for a trait of a forgotten paper, such as its DOI, not for a document."""
