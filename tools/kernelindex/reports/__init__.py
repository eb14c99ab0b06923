"""Results as text. Whatever a user typed stays text in each format."""
