"""What a name says about a file."""
