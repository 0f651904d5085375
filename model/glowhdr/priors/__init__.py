"""Priors as files: their format, and finding them by name. Nothing here imports torch."""
