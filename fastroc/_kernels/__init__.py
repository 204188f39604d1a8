"""Compiled loops: arrays in, numbers out."""
