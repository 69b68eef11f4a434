"""The processes that decode and measure files, and the jobs that run in them."""
