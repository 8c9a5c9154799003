"""Labelled documents: their format, where their values stand, and how they are made."""
