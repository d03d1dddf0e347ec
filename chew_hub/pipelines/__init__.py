"""The transformers pipeline that every task extends, and the one loop behind its offline and live calls."""
