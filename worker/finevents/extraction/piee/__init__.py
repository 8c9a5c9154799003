"""The published extractors: span decoding for each head, and table filling by rule."""
