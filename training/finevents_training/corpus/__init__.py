"""The endless, augmented stream of documents that the default bundle is trained on."""
