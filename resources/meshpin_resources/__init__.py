"""Data only: background statistics and the demo."""
