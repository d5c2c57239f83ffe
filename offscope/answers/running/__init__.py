"""What the GPU runtimes do with a build."""
