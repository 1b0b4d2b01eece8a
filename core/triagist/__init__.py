"""What the trainer and the worker share: text, features, models, the store and messages."""
