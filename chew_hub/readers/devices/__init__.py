"""What particular devices and apps write."""
