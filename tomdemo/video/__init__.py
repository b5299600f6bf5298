"""Video import and frame sampling."""
