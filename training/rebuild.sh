#!/usr/bin/env bash
# Remakes the networks in resources/. Needs `packaging/install.sh --tests`, and the real data in MESHPIN_DATA.
# What is in the work folder, the first argument, is not made again.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=${1:?give a work folder} data=${MESHPIN_DATA:-../shared/data} python=.venv/bin/python
photos=$data/coco/images

[[ -d $work/rooms ]] || $python -m meshpin synth "$work/rooms" --photos 40 --seed 1
[[ -d $work/bins ]] || $python -m meshpin synth "$work/bins" --scene bins --photos 24 --seed 3 --width 640 --height 480
[[ -d $work/toys ]] || $python training/collages.py "$photos" "$work/toys" --photos 100
[[ -d $work/furniture ]] || $python training/collages.py "$photos" "$work/furniture" --of furniture --photos 60

$python training/patch_space.py "$photos"
$python training/objectness.py "$data/coco" "$work/cache"
$python training/edges.py "$work"/{toys,rooms,bins}
$python training/ranker.py "$work/cache" "$work"/{toys,furniture,rooms,bins} --real "$data/bop/lmo_train"
