"""Old and new, aligned row by row. Each row knows how it differs, and nothing compares again."""
