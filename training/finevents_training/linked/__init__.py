"""The default extractor: a mention finder and a linker that takes the type as a prior."""
