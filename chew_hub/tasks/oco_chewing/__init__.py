"""The oco-chewing task."""
