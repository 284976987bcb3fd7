#!/usr/bin/env bash
# Adds Meshpin to this user's menu of applications, on Linux.
# `add_to_menu.sh PROGRAM` names the `meshpin` to start. The default is the one that run.sh installs.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
program=$here/../.venv/bin/meshpin icon=$here/../resources/meshpin_resources/icon.svg
if [[ -d $here/_internal ]]; then # the stand-alone build
    program=$here/meshpin icon=$here/_internal/meshpin_resources/icon.svg
fi
program=$(realpath -sm "${1:-$program}")
[[ -f $program && -x $program ]] || { echo "error: $program: no such program; name the meshpin to start" >&2 && exit 1; }

# A desktop entry escapes an argument, and then the backslashes of that again.
quoted=$(sed -e 's/[\\"`$]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g' <<<"$program")
data=${XDG_DATA_HOME:-$HOME/.local/share}
install -Dm644 "$icon" "$data/icons/hicolor/scalable/apps/meshpin.svg"
mkdir -p "$data/applications"
{ grep -v '^Exec=' "$here/meshpin.desktop" && printf 'Exec="%s"\n' "$quoted"; } >"$data/applications/meshpin.desktop"
echo "$data/applications/meshpin.desktop starts $program"
