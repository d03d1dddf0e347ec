"""Training the chew detector that both sound tasks use."""
