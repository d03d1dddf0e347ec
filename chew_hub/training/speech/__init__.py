"""Training for the speech-eating task."""
