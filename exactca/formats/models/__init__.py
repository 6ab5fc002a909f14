"""Model files to problems, one module for each format. docs/models.md describes them."""
