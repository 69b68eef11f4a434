"""Facts go in here, and what follows from them is worked out. There is no SQL."""
