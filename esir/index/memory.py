"""The name under which `Index` knows its journals."""

from esir.index.journals import Journals


class Memory(Journals):
    """See `Journals`."""

    reader = Journals.profile
    journals = Journals.all
