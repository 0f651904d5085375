"""The `glowhdr` command and the batch client."""
