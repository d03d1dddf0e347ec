"""Folders of many recordings."""
