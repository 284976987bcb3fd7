"""The photo with its overlays, and what the mouse does there."""
