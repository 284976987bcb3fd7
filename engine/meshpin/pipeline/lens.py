"""Taking requests to a photo that has been straightened, and its answers back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from meshpin.features.straighten import straight_box, straight_camera, straight_pixels
from meshpin.geometry import Box, Camera, Pin, Proposal
from meshpin.pipeline.events import Event, Found, Sampled


def straight_start(start: Proposal, camera: Camera) -> Proposal:
    """The start keeps its own focal length, by which it is placed."""
    if not camera.distortion:
        return start
    own = straight_camera(camera).with_focal(start.camera.fx)
    return replace(start, camera=own, box=start.box and straight_box(start.box, camera))


def straight_pins(pins: Sequence[Pin], camera: Camera) -> list[Pin]:
    return [replace(pin, pixel=tuple(straight_pixels(np.array(pin.pixel), camera).tolist())) for pin in pins]


def through_lens(events: Iterable[Event], camera: Camera, boxes: dict[Box, Box]) -> Iterator[Event]:
    """Events about the straightened photo as events about the photo. `boxes` leads from its boxes to straight ones."""
    drawn = {straight: box for box, straight in boxes.items()}

    def restored(proposal: Proposal) -> Proposal:
        return replace(proposal, camera=camera, box=proposal.box and drawn[proposal.box])

    for event in events:
        if camera.distortion and isinstance(event, Found):
            event = Found(tuple(map(restored, event.proposals)))
        elif camera.distortion and isinstance(event, Sampled):
            chains = tuple(restored(replace(chain, box=None)) for chain in event.chains)
            event = replace(event, chains=chains, best=restored(event.best))
        yield event
