#!/usr/bin/env bash
# Installs Meshpin and its locked dependencies into .venv, and sees to the system libraries on Debian and Ubuntu.
# `install.sh --tests` adds the test tools and a virtual display. Other arguments go to `uv sync`: `--extra gpu`, say.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

packages=(libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxrender1)
groups=--no-dev
if [[ ${1:-} == --tests ]]; then
    packages+=(xvfb xauth libwayland-client0 libwayland-cursor0)
    groups=--all-groups
    shift
fi

has() { command -v "$1" >/dev/null; }

installed() { # Ubuntu 24.04 and Debian 13 added t64 to some names
    [[ $(dpkg-query -W -f '${Status}\n' "$1" "$1t64" 2>/dev/null) == *"install ok installed"* ]]
}

if ! has uv && [[ ! -x .uv/bin/uv ]] && ! python3 -c 'import ensurepip' 2>/dev/null; then
    packages+=(python3 python3-venv ca-certificates)
fi

if has apt-get && has dpkg-query; then
    missing=()
    for package in "${packages[@]}"; do
        installed "$package" || missing+=("$package")
    done
    if ((${#missing[@]})) && ((EUID == 0)); then
        apt-get update -qq || echo "Some package lists could not be updated; trying with the rest." >&2
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    elif ((${#missing[@]})); then
        echo "Meshpin needs some system libraries. Run this, then try again:" >&2
        echo "    sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
        exit 1
    fi
fi

uv=uv
if ! has uv; then
    uv=.uv/bin/uv
    [[ -x $uv ]] || { python3 -m venv .uv && .uv/bin/python -m pip install --quiet uv; }
fi
UV_PROJECT_ENVIRONMENT=.venv VIRTUAL_ENV= "$uv" sync --frozen --inexact "$groups" "$@"
