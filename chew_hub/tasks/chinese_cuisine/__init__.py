"""The chinese-cuisine task."""
