"""A stand-in for every model API, so that tests drive the real SDKs over real HTTP.

    with StandIn(lambda call: "Paris") as server:
        ...  # point the product at it with server.env

It imports nothing from the product, so its ledger is an independent check on ours.
"""

from .billing import Entry, Price
from .script import Call, Fault, Say
from .server import StandIn

__all__ = ["Call", "Entry", "Fault", "Price", "Say", "StandIn"]
