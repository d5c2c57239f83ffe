"""`pypi:` as a path. Nothing else in offscope uses the network."""
