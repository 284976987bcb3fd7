#!/usr/bin/env bash
# Checks the GPU against the CPU, then times and scores it. Needs neither Qt nor a network, nor Meshpin installed.
# `--quick` runs the benchmarks' quick subsets. `--stand-in` rehearses all but the scoring without a card.
# Uses $PYTHON, or .venv's, or python3; and the wheels and data in .bundle/, if gpu_bundle.sh has made it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python=${PYTHON:-$([[ -x .venv/bin/python ]] && echo .venv/bin/python || echo python3)}
export PYTHONPATH=$PWD/engine:$PWD/resources PYTHONUNBUFFERED=1

if [[ -d .bundle ]]; then
    export MESHPIN_DATA=$PWD/.bundle/data MESHPIN_WEIGHTS=$PWD/.bundle/weights
fi
if [[ -d .bundle && $python != .venv/* ]]; then
    site=$(mktemp -d)
    trap 'rm -rf "$site"' EXIT
    for wheel in .bundle/wheels/*.whl; do "$python" -m zipfile --extract "$wheel" "$site"; done
    PYTHONPATH+=:$site
fi

status=0 # a failed test should not cost the timings
if [[ " $* " == *" --stand-in "* ]]; then
    "$python" -m pytest tests/gpu -q || status=1
    "$python" benchmarks/engine_times.py --device cuda "$@" || status=1
else
    MESHPIN_NEEDS_GPU=1 "$python" -m pytest tests/gpu -q -k card || status=1
    "$python" benchmarks/engine_times.py --device cuda "$@" || status=1
    "$python" benchmarks/accuracy.py --device cuda --only "lmo_test, boxes" "$@" || status=1
fi
exit $status
