"""`config.toml` and `experiment.toml`."""
