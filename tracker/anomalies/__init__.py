"""What needs a look, each as a sentence with its numbers and what to do."""
