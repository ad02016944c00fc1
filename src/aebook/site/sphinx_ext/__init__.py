"""The Sphinx roles, directives, transforms and event handlers that render the HTML site."""
