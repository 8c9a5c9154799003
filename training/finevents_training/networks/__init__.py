"""Torch modules: encoders, heads and the networks made of them."""
