"""The one training loop, and its state."""
