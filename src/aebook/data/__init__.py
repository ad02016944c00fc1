"""The points that the book constructs and the real data sets that it ships."""
