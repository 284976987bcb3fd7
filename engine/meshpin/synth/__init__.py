"""Synthetic photos of furnished rooms and of parts in bins, with known poses."""

from meshpin.synth.dataset import SynthOptions, synthesise

__all__ = ["SynthOptions", "synthesise"]
