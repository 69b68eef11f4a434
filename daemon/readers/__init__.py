"""Turns the files that microscopes write into pixels, a scale and a time."""
