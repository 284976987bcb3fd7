"""Colours, icons, wording and the small widgets that every view shares."""
