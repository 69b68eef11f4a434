"""Files, clocks and people."""
