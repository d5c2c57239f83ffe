"""Each table's columns, grouping and links, for every view that shows rows."""
