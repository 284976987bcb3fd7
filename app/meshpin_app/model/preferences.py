"""What is remembered between runs."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import platformdirs
from PySide6.QtCore import QByteArray, QSettings

from meshpin.project.records import user_name

RECENT_KEPT = 6


class Mode(NamedTuple):
    blind: bool = False  # no proposals, and no engine
    second: str = ""  # whose second labels take the place of the project's


class Preferences:
    def __init__(self) -> None:
        path = platformdirs.user_config_path("meshpin") / "window.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return self.text("theme", "dark")

    @theme.setter
    def theme(self, name: str) -> None:
        self.keep("theme", name)

    @property
    def search_ahead(self) -> bool:
        return self.switch("search_ahead", True)

    @search_ahead.setter
    def search_ahead(self, on: bool) -> None:
        self.keep("search_ahead", on)

    @property
    def name(self) -> str:
        """What the user goes by, if not by their account's name."""
        return self.text("name")

    @name.setter
    def name(self, name: str) -> None:
        self.keep("name", name)

    def mode(self, project: Path) -> Mode:
        blind, second = (self.switch(_of_project(project, name), False) for name in Mode._fields)
        return Mode(blind, (user_name() or "unnamed") if second else "")

    def keep_mode(self, project: Path, mode: Mode) -> None:
        for name, on in mode._asdict().items():
            self.keep(_of_project(project, name), bool(on))

    def place(self, project: Path) -> list[str]:
        """The ids of the photo that was shown last, and then of those beside it."""
        return self.text(_of_project(project, "place")).split()

    def keep_place(self, project: Path, ids: list[str]) -> None:
        self.keep(_of_project(project, "place"), " ".join(ids))

    def switch(self, name: str, default: bool) -> bool:
        return bool(self._settings.value(name, default, bool))

    def text(self, name: str, default: str = "") -> str:
        return str(self._settings.value(name, default))

    def layout(self, name: str) -> QByteArray:
        """What a widget saved of its layout. Qt ignores one that is empty or damaged."""
        saved = self._settings.value(name)
        return saved if isinstance(saved, QByteArray) else QByteArray()

    def keep(self, name: str, value: bool | str | QByteArray) -> None:
        self._settings.setValue(name, value)

    def recent(self) -> list[Path]:
        """The projects opened last that still exist, newest first."""
        folders = map(Path, self.text("recent").splitlines())
        return [folder for folder in folders if folder.is_dir()]

    def remember(self, folder: Path) -> None:
        folders = list(dict.fromkeys([folder, *self.recent()]))[:RECENT_KEPT]
        self.keep("recent", "\n".join(map(str, folders)))


def _of_project(project: Path, name: str) -> str:
    return f"{name}/{hashlib.sha256(os.fsencode(project)).hexdigest()[:16]}"
