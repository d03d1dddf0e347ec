"""How a checkpoint's results agree with a user's own labels."""
