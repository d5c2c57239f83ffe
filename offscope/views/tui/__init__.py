"""The terminal interface. Text from a file reaches a widget only as `Text` or `Segment`."""
