#!/usr/bin/env bash
# Makes .bundle/, which lets gpu.sh run on an offline x86-64 machine with Python 3.12 and the usual CUDA 13 stack:
# CuPy, numba, numba-cuda, SciPy, OpenCV, Pillow, pytest, typer, rich, threadpoolctl and lazy-loader.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
data=${MESHPIN_DATA:-../shared/data}
rm -rf .bundle
mkdir -p .bundle/data/bop .bundle/tools
python3 -m pip download --quiet --no-deps --only-binary=:all: --dest .bundle/wheels \
    --python-version 3.12 --implementation cp --platform manylinux_2_28_x86_64 --platform manylinux_2_27_x86_64 \
    --platform manylinux_2_24_x86_64 --platform manylinux2014_x86_64 \
    'numpy<2.5' fast-simplification msgspec platformdirs safetensors trimesh
cp -r --no-preserve=mode "$data/bop/lmo_test" .bundle/data/bop/
cp --no-preserve=mode "$data/../tools/score_bop.py" .bundle/tools/
mkdir .bundle/weights
.venv/bin/python - <<'PYTHON' # the layers that Meshpin uses, in half precision
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save_file

from meshpin.features.dino import LAYERS
from meshpin.features.weights import FILE, REPOSITORY, REVISION

tensors = load_file(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
used = [name for name in tensors if ".layer." not in name or int(name.split(".")[2]) < LAYERS]
save_file({name: tensors[name].astype("float16") for name in used}, f".bundle/weights/{FILE}")
PYTHON
du -sh .bundle
