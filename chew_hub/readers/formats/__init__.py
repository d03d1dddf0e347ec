"""File formats that know no device."""
