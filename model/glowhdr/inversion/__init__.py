"""Inversion by optimisation: make an unguided prior draw the photo, and read off its highlights."""
