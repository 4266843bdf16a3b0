"""The default strategy.

A round reads the `need`. Each stage of the `ranking` then fills a `pool` by `retrieval`, and adds up the `signals`.
The `model` holds the stages and every weight.
"""

from esir.strategies.auto.strategy import Auto

__all__ = ["Auto"]
