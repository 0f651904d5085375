"""Training priors of both kinds. Importing it needs only torch, numpy, safetensors and Pillow."""
