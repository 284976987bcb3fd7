"""How the user has chosen to see the overlays."""

from dataclasses import dataclass
from typing import Literal, Self

import msgspec

Mode = Literal["outline", "translucent", "textured", "blink"]
Axes = Literal["none", "model", "camera"]


@dataclass(frozen=True)
class Display:
    mode: Mode = "outline"
    fit: bool = False  # the selected instance's lines are coloured by how the photo bears them out
    loupe: bool = False  # at all times, and not only while a pin is placed
    axes: Axes = "none"  # of the gizmo

    @property
    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The default, for a text that is empty or damaged."""
        try:
            return msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError:
            return cls()
