"""Deep belief networks: layers, pre-training as RBMs, and fine-tuning in skorch."""
