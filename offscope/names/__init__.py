"""Names of symbols and files: readable, stable across rebuilds, and safe to print."""
