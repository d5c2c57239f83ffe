"""The words of the findings and the summary, folded to a width. Nothing here is escaped yet."""
