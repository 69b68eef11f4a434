"""What is measured of an outline. Each feature is declared once, with its unit."""
