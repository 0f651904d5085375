"""From a file's bytes to an upright picture whose colours and clipped pixels are known."""
