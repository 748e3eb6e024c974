"""The sample, its shuffle and split, and the checks on it."""
