"""Training samples, the search and fusion, for any domain."""
