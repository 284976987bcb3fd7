"""What is declared, installed and documented agrees with what the code needs."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from meshpin_app.display import libraries

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
FROM_EXTRAS = {"cupy", "cupyx", "cascadio", "distributed"}
POSIX_ONLY = re.compile(r"^(fcntl|grp|pty|pwd|resource|termios|tty)$")


def imported():
    modules = set()
    for path in (path for folder in ("engine", "app") for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules}


def test_each_import_is_declared_each_dependency_is_used_and_none_is_for_posix_alone():
    modules, providers = imported(), packages_distributions()
    assert not any(map(POSIX_ONLY.match, modules))
    outside = {module for module in modules - sys.stdlib_module_names - FROM_EXTRAS if module[:7] != "meshpin"}
    used = {canonicalize_name(package) for module in outside for package in providers[module]}
    assert used == {canonicalize_name(Requirement(each).name) for each in PROJECT["dependencies"]}


def test_no_dependency_is_under_the_gpl_alone():
    waiting, licences = list(PROJECT["dependencies"]), {}
    while waiting:
        needed = Requirement(waiting.pop())
        if needed.name not in licences and (not needed.marker or needed.marker.evaluate({"extra": ""})):
            package = distribution(needed.name)
            said = [each for each in package.metadata.get_all("Classifier", []) if each.startswith("License")]
            said += [package.metadata.get(field, "").partition("\n")[0] for field in ("License-Expression", "License")]
            licences[needed.name] = " ".join(said)
            waiting += package.requires or ()
    assert "LGPL" in licences["shiboken6"]
    assert {name: text for name, text in licences.items() if "GPL" in text and "LGPL" not in text} == {}


def test_the_script_and_the_page_list_the_same_system_libraries():
    script = re.search(r"packages=\((.*?)\)", (ROOT / "packaging/install.sh").read_text("utf-8"), re.DOTALL)[1]
    page = re.search(r"apt-get install (.*?)\n\n", (ROOT / "docs/install.md").read_text("utf-8"), re.DOTALL)[1]
    assert script.split() == page.replace("\\", "").split()


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs Debian or Ubuntu")
def test_each_library_is_in_the_package_named_for_it():
    table = libraries.ALWAYS | libraries.FOR_X11
    command = ["dpkg-query", "--search", *(f"*/{library}" for library in table)]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    owners = {(Path(line.split()[-1]).name, line.partition(":")[0].removesuffix("t64")) for line in lines}
    assert owners >= set(table.items())


@pytest.mark.skipif(sys.platform != "linux", reason="a desktop entry is for Linux")
def test_the_menu_entry_starts_a_program_in_any_folder(tmp_path):
    program = tmp_path / "my $5 100%" / "meshpin"
    command = ["bash", ROOT / "packaging/add_to_menu.sh", program]
    variables = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    assert b"no such program" in subprocess.run(command, env=variables, capture_output=True).stderr
    program.parent.mkdir()
    program.touch(0o755)
    subprocess.run(command, env=variables, check=True)
    lines = (tmp_path / "applications/meshpin.desktop").read_text("utf-8").splitlines()
    assert [line for line in lines if line.startswith("Exec")] == [rf'Exec="{tmp_path}/my \\$5 100%%/meshpin"']
    assert (tmp_path / "icons/hicolor/scalable/apps/meshpin.svg").read_bytes().startswith(b"<svg")
