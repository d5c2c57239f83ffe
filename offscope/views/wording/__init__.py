"""All the English of the reports, and the folding of it to a width. Nothing here is escaped yet."""
