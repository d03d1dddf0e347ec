"""Signal processing that knows no task and no device."""
