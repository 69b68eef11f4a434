"""MRI volumes. Their axes run right, forward and up, so axis 1 counts coronal planes."""
