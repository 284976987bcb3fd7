#!/usr/bin/env bash
# Installs Meshpin and its test tools into .venv and runs the tests. Arguments go to pytest.
# pytest-xvfb starts a virtual display for the window's tests.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bash packaging/install.sh --tests
exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
