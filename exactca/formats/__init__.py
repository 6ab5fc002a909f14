"""Text and files to and from the model, one module for each format."""
