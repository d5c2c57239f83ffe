"""Archives that hold a whole release."""
