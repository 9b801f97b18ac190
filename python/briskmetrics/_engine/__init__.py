"""Metrics over batches, groups and models."""
