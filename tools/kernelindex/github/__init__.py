"""What the workflows do on GitHub, so that the YAML holds no logic."""
