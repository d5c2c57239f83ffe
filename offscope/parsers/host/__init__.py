"""Host code: libraries, executables, objects and archives."""
