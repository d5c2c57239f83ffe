"""What the loaders do with a build."""
