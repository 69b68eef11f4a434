"""Tables that people saved."""
