"""MRI volumes. Their axes run to the right, to the front and up, so axis 1 counts coronal planes."""
