"""Synthetic photos of furnished rooms, with known poses."""

from meshpin.synth.dataset import SynthOptions, synthesise

__all__ = ["SynthOptions", "synthesise"]
