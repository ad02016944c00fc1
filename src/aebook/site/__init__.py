"""The build pipeline, from chapter sources to a site. It is independent of the book's subject."""
