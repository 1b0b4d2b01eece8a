"""The model store: immutable versions, and the record of which one serves."""

from triagist.store.errors import Overruled, StoreError
from triagist.store.settings import VersionSettings
from triagist.store.state import State, Trial
from triagist.store.store import Store

__all__ = ["Overruled", "State", "Store", "StoreError", "Trial", "VersionSettings"]
