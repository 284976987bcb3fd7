#!/usr/bin/env bash
# Installs the last commit in each way, in a new place outside the checkout, and has try_out.py use it. For Linux.
#     check_installs.sh [WAY...]     wheel, git, oldest, frozen, debian; by default the first two
# PYTHONS lists the Pythons for wheel and git, as commands or paths. Screenshots go to dist/installs/.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
read -ra pythons <<<"${PYTHONS:-python3.11 python3.13}"
bash "$root/packaging/install.sh" --tests --quiet
PATH=$PATH:$root/.uv/bin
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
git clone --quiet "$root" "$work/source"
echo "Commit $(git -C "$work/source" rev-parse --short HEAD)"
mkdir -p "$root/dist/installs"
cd "$work"

try_out() { # NAME COMMAND...
    local status=0
    echo "$1"
    "$root/.venv/bin/python" source/packaging/try_out.py "$work/$1" "${@:2}" || status=$?
    cp "$1/window.png" "$root/dist/installs/$1.png" || true
    return "$status"
}

try_out_read_only() { # NAME FOLDER PROGRAM: as for a user of something that an administrator installed
    local plain=()
    ((EUID)) || plain=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override) # root would write anyway
    chmod -R a-w "$2"
    try_out "$1" "${plain[@]}" "$3"
    [[ $(find "$1/cache" -name '*.nbi') ]] || { echo "FAILED: the user's cache holds no kernels" >&2 && exit 1; }
    echo "  read-only: the kernels are in the user's cache"
    chmod -R u+w "$2"
}

install_with_pip() { # PYTHON WHAT
    "$1" -m venv --clear env
    env/bin/python -m pip install --quiet "$2"
    version=$(env/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
}

check_wheel() {
    uv build --quiet --out-dir wheels source
    for python in "${pythons[@]}"; do
        install_with_pip "$python" wheels/*.whl
        try_out_read_only "wheel-$version" env "$work/env/bin/meshpin"
    done
}

check_git() {
    for python in "${pythons[@]}"; do
        install_with_pip "$python" "git+file://$work/source"
        try_out "git-$version" "$work/env/bin/meshpin"
    done
}

check_oldest() { # every dependency at its lower bound
    uv venv --quiet --clear --python "${pythons[0]}" env
    uv pip install --quiet --python env --resolution lowest-direct -r source/pyproject.toml
    uv pip install --quiet --python env --no-deps ./source
    try_out oldest "$work/env/bin/meshpin"
}

check_frozen() {
    bash source/packaging/freeze.sh >freeze.log 2>&1 || { cat freeze.log && exit 1; }
    mv source/dist/meshpin built
    rm -rf source/.venv
    try_out_read_only frozen built "$work/built/meshpin"
}

check_debian() { # both of the README's commands. It needs root, and debootstrap
    debootstrap --variant=minbase --include=ca-certificates "${SUITE:-bookworm}" bare >debootstrap.log
    cp /etc/ssl/certs/ca-certificates.crt bare/etc/ssl/certs/ # a proxy may need this machine's
    git clone --quiet source bare/meshpin
    # The mounts end with each command. The demo uses this machine's X server, so that it brings the root no libraries.
    local inside=(unshare --mount bash -ec '
        mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"
        for folder in "$1" /tmp/.X11-unix; do mkdir -p "$folder" "$0$folder"; mount --bind "$folder" "$0$folder"; done
        exec chroot "$0" env HOME=/root PATH=/usr/sbin:/usr/bin "${@:2}"' "$work/bare" "$work/debian")
    try_out debian "${inside[@]}" /meshpin/packaging/run.sh
    "${inside[@]}" /meshpin/packaging/test.sh -q tests/install tests/app/test_main_job.py >tests.log 2>&1 ||
        { cat tests.log && exit 1; }
    echo "  test.sh: $(tail -n 1 tests.log)"
}

for way in ${@:-wheel git}; do
    "check_$way"
done
echo "All passed."
