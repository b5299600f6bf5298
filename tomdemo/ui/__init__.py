"""The Gradio web interface."""
