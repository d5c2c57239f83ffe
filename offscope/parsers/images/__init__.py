"""Device code: one module for each kind of payload."""
