"""A blind paired comparison, after Banterle et al. 2009."""
