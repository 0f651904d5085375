"""Scoring methods against true HDR scenes. It needs the extra `evaluate`."""
