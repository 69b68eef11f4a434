"""MRI scans as files. Reading them needs the `mri` extra."""
