"""From what people write to checked records on disk."""
