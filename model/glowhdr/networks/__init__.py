"""The generator, and what it takes to run it. Needs only torch, numpy and safetensors."""
