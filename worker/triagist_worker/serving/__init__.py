"""Which model answers: following the store, swapping versions and running trials."""

from triagist_worker.serving.settings import ServingSettings
from triagist_worker.serving.snapshot import Serving
from triagist_worker.serving.watcher import ModelWatcher

__all__ = ["ModelWatcher", "Serving", "ServingSettings"]
