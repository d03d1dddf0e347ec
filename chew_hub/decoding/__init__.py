"""Scores in; windows, events and segments out.

Each decoder's settings are a dataclass that a model's config extends, so they are saved with the weights. A
default is ours, chosen on simulation or validation data, unless its entry names another origin.
"""
