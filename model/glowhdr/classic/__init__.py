"""The classic operators. Each is `expand(sketch, peak)` in the module of its name.

An operator changes luminance alone, so it restores no colour. Its peak is a multiple of the
photo's white.
"""
