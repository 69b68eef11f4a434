"""Training and export of the network. Needs the `train` extra."""
