"""The outer structure of image files, for what the codecs don't expose."""
