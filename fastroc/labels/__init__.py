"""Metrics of predicted labels, and the table of rates."""
