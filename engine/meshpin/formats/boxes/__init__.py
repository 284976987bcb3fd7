"""Boxes from other detectors and labelling tools, one module for each format."""
