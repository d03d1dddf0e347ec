"""Measures. The `evaluate` modules are imported from their own files, as `evaluate` is slow to load."""
