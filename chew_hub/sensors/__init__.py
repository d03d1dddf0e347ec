"""What each device's streams, channels and units are, and fitting arrays to them. Reads no file."""
