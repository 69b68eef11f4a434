"""Tables, figures and masks for use in other programs."""
