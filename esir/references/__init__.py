"""Bibliographic references as a screening stores them: copies, duplicates, and finding them by name."""

TRAIT = "esir trait "
"""Starts an id that stands for a trait of a forgotten paper, and was never a document's."""
