"""The browser page's files."""
