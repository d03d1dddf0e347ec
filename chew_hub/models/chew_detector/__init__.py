"""The chew detector for a microphone, which both sound tasks use."""
