#!/usr/bin/env bash
# Installs Meshpin into .venv and opens the demo. With arguments, runs `meshpin` with those instead.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bash "$root/packaging/install.sh"
exec "$root/.venv/bin/meshpin" "${@:-demo}"
