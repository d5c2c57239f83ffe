"""Seeded packages that are built, changed, and run under a real loader, to test the model of it."""
