"""How the loaders of Linux, Windows and macOS find libraries and bind symbols."""
