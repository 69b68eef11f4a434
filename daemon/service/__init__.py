"""`run`: the parts that stay up, and how they are installed and checked."""
