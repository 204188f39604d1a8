"""Adapters for other libraries. Each module imports its host, so none is imported from here."""
