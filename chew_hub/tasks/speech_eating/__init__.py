"""The speech-eating task."""
