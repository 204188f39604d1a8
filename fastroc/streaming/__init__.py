"""Accumulators: rows that arrive in batches, evaluated as if they had come at once."""
