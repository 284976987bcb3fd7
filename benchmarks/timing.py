"""Timing two ways of doing one job, side by side."""

import time
from collections.abc import Callable
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[], object], budget: float) -> float:
    """The median of as many runs as fit in `budget` seconds, and at least one."""
    times = [seconds(work)]
    while sum(times) < budget:
        times.append(seconds(work))
    return median(times)


def side_by_side(baseline: Callable[[], object], ours: Callable[[], object], rounds: int) -> tuple[float, float]:
    """Median seconds of each. They take turns, so that a change in the machine's load falls on both."""
    turns = []
    for _ in range(rounds):
        theirs = median_seconds(baseline, 0.4)
        time.sleep(0.2)  # the baseline's BLAS threads spin for a while after it ends
        turns.append((theirs, median_seconds(ours, 0.4)))
    return median(turn[0] for turn in turns), median(turn[1] for turn in turns)
