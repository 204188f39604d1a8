"""Checked samples, turned into areas, threshold counts or ranks."""
