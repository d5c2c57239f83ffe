"""Facts about the world outside the inputs."""
