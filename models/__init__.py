"""Arrays in, arrays and numbers out: outlines, shape, picture quality and training."""
