"""Models of what lies outside the inputs: loaders, GPU runtimes, and facts with their sources."""
