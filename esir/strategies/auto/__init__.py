"""The default strategy.

A round reads the `need`, fills a `pool` by `retrieval`, links it in a `graph`, and sums `signals` by `weights`.
"""

from esir.strategies.auto.strategy import Auto

__all__ = ["Auto"]
