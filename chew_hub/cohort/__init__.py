"""Many recordings analysed into one folder."""
