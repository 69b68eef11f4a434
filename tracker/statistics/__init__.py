"""Statistics, as functions from data frames to data frames. Sizes are analysed as logarithms."""
