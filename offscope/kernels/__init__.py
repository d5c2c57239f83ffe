"""Device code itself: choosing kernels, listing their instructions, and writing images out."""
