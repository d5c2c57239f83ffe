"""Two tables of types, compared: an old build with a new one, or a consumer with its library."""
