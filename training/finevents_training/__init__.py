"""Training, evaluation and export of finevents models."""
