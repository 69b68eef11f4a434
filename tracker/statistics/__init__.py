"""Statistics, as functions from data frames to data frames. The organoid is the unit."""
