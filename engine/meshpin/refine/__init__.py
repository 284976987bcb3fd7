"""Improving poses that are already near."""
