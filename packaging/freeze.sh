#!/usr/bin/env bash
# Builds dist/meshpin/, a folder that runs on Linux without Python, from the locked dependencies and the extra step.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bash packaging/install.sh
PATH=$PATH:$PWD/.uv/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

UV_PROJECT_ENVIRONMENT=$work/env VIRTUAL_ENV= uv sync --quiet --frozen --no-dev --no-editable --extra step \
    --python .venv/bin/python --reinstall-package meshpin
uv pip install --quiet --python "$work/env" 'pyinstaller>=6.16,<7'
"$work/env/bin/pyinstaller" --noconfirm --log-level WARN --workpath "$work/build" packaging/meshpin.spec
cp LICENSE docs/install.md packaging/{meshpin.desktop,add_to_menu.sh} dist/meshpin/
echo "Built $PWD/dist/meshpin/meshpin"
