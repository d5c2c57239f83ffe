"""What one module's types say: how they lie in memory, and how its users come to see them."""
