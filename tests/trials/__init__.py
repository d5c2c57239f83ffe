"""Seeded packages that are built, changed, and run under a real loader, to test the model of it."""

# By whether the program ran, and by the worst severity that offscope gave.
LABELS = {
    (True, None): "ran, and nothing was said",
    (False, "breaking"): "failed, and was called breaking",
    (False, "warning"): "failed, and drew only a warning",
    (True, "warning"): "ran, and drew a warning",
    (False, None): "MISSED",
    (True, "breaking"): "FALSE ALARM",
}
