"""An agent's settings file, in JSON or TOML: read strictly, changed sparingly, and replaced in one step."""

import codecs
import json
import os
import re
import tempfile
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from memory_service.connect import json_text
from memory_service.protocol.errors import SetupError

Json = dict[str, Any]

_BOM = "\ufeff"
_PLUGINS_SETTINGS = r"(?ms)^const SETTINGS = (\{\}|\{\r?$.*?^\})"


@dataclass(frozen=True)
class Change:
    """`None` stands for no file."""

    path: Path
    before: str | None
    after: str | None
    private: bool = False


class SettingsFile:
    """A file that is missing or blank holds no settings."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = _read(path)
        self._is_toml = path.suffix == ".toml"
        self._body = (self.text or "").removeprefix(_BOM)
        try:
            parse = tomllib.loads if self._is_toml else json_text.parse
            self.settings: Json = parse(self._body) if self._body.strip() else {}
        except (ValueError, RecursionError) as error:
            raise unusable(path, f"it is not valid {'TOML' if self._is_toml else 'JSON'} ({error})") from None
        if not isinstance(self.settings, dict):
            raise unusable(path, "it does not hold a JSON object")

    def change_to(self, settings: Json) -> Change:
        """A file that is left with nothing, not even a comment, is removed, unless it is a link."""
        if settings == self.settings:
            return Change(self.path, self.text, self.text)
        try:
            if self._is_toml:
                body = _rewritten_toml(self._body, self.settings, settings)
            else:
                body = json_text.rewritten(self._body if self._body.strip() else "{}\n", settings)
        except ValueError as error:
            raise unusable(self.path, str(error)) from None
        if body.strip() in ("", "{}") and not self.path.is_symlink():
            return Change(self.path, self.text, None)
        return Change(self.path, self.text, _BOM * (self.text or "").startswith(_BOM) + body)


class PluginFile:
    """A script of ours that holds its settings as JSON, in `const SETTINGS`. Without settings there is no file."""

    def __init__(self, path: Path, template: Path) -> None:
        self.path = path
        self.text = _read(path)
        self._template = template
        found = re.search(_PLUGINS_SETTINGS, self.text or "")
        try:
            self.settings: Json = json_text.parse(found[1] if found else self.text or "{}")
        except (ValueError, RecursionError):
            raise unusable(path, "it is not the plugin that `connect` writes") from None

    def change_to(self, settings: Json) -> Change:
        template = self._template.read_text(encoding="utf-8")
        script = re.sub(_PLUGINS_SETTINGS, lambda _: f"const SETTINGS = {json.dumps(settings, indent=2)}", template)
        return Change(self.path, self.text, script if settings else None)


def unusable(path: Path, why: str) -> SetupError:
    return SetupError(f"{path} cannot be used: {why}. Mend it or move it away; nothing was changed.")


def carry_out(changes: list[Change]) -> None:
    """All of them or, when one fails, none."""
    done: list[Change] = []
    for change in changes:
        try:
            _write(change.path, change.after, private=change.private)
        except OSError as error:
            for earlier in done:
                with suppress(OSError):
                    _write(earlier.path, earlier.before, private=earlier.private)
            raise SetupError(f"{change.path} cannot be written ({error.strerror}); nothing was changed.") from None
        done.append(change)


def _read(path: Path) -> str | None:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise unusable(path, str(error.strerror).lower()) from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        raise unusable(path, "it is UTF-16, and agents read UTF-8")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise unusable(path, f"it is not UTF-8 at byte {error.start}") from None


def _write(path: Path, text: str | None, *, private: bool) -> None:
    """Through a link, such as one into a repository of dotfiles, and with the file's own mode and owner."""
    if text is None:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            if path.parent.name.startswith("."):
                path.parent.rmdir()
        return
    path = path.resolve()
    if private:
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    temporary = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(handle)
        if path.exists() and not private:
            status = path.stat()
            temporary.chmod(status.st_mode & 0o777)
            with suppress(AttributeError, PermissionError):
                os.chown(temporary, status.st_uid, status.st_gid)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _rewritten_toml(text: str, old: Json, new: Json) -> str:
    newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
    plain = text.replace(newline, "\n")
    document = tomlkit.parse(plain)
    _update(document, old, new)
    result = tomlkit.dumps(document).rstrip("\r\n") + (plain[len(plain.rstrip("\r\n")) :] if plain else "\n")
    # tomlkit puts a new table straight after dotted keys, where it would swallow the keys that follow.
    for candidate in (result, f"{plain}\n{tomlkit.dumps(_additions(old, new))}"):
        with suppress(ValueError):
            if tomllib.loads(candidate) == new:
                return candidate.replace("\n", newline)
    raise ValueError("its layout is too unusual to be changed safely")


def _additions(old: Json, new: Json) -> Json:
    changed = {name: value for name, value in new.items() if old.get(name) != value}
    return {
        name: _additions(old[name], value) if isinstance(old.get(name), dict) else value
        for name, value in changed.items()
    }


def _update(table: MutableMapping[str, Any], old: Json, new: Json) -> None:
    for name in old.keys() - new.keys():
        del table[name]
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            _update(table[name], old[name], value)
        elif name not in old or old[name] != value:
            table[name] = value
