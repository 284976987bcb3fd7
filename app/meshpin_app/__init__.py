"""The Meshpin window."""
