"""The chewing-side task."""
