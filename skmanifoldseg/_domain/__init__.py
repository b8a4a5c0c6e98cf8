"""What the search sees and how it moves: in images, and in tables."""
