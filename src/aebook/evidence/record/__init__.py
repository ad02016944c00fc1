"""The record of a published edition (``results.json``): its schema, migration and diff."""
