"""What is remembered between runs."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QSettings

RECENT_KEPT = 6


class Preferences:
    def __init__(self) -> None:
        path = platformdirs.user_config_path("meshpin") / "window.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self._settings.value("theme", "dark"))

    @theme.setter
    def theme(self, name: str) -> None:
        self._settings.setValue("theme", name)

    @property
    def search_ahead(self) -> bool:
        return self.switch("search_ahead", True)

    @search_ahead.setter
    def search_ahead(self, on: bool) -> None:
        self.keep("search_ahead", on)

    def switch(self, name: str, default: bool) -> bool:
        return bool(self._settings.value(name, default, bool))

    def layout(self, name: str) -> QByteArray:
        """What a widget saved of its layout. Qt ignores one that is empty or damaged."""
        saved = self._settings.value(name)
        return saved if isinstance(saved, QByteArray) else QByteArray()

    def keep(self, name: str, value: bool | QByteArray) -> None:
        self._settings.setValue(name, value)

    def recent(self) -> list[Path]:
        """The projects opened last that still exist, newest first."""
        folders = map(Path, str(self._settings.value("recent", "")).splitlines())
        return [folder for folder in folders if folder.is_dir()]

    def remember(self, folder: Path) -> None:
        folders = list(dict.fromkeys([folder, *self.recent()]))[:RECENT_KEPT]
        self._settings.setValue("recent", "\n".join(map(str, folders)))
