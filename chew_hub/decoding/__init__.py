"""Scores in; windows, events and segments out."""
