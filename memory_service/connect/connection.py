"""One agent's tie to the service, for the user or for one project: the changes that make it, and those that undo it."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from memory_service.agents.setup import Setup
from memory_service.connect import entries
from memory_service.connect.files import Change, Json, PluginFile, SettingsFile, unusable
from memory_service.local import programs, saved
from memory_service.local.address import home
from memory_service.protocol.errors import SetupError

PROJECT_SCOPE = "--project-scope"
"""It makes a project's hook differ from the user's, so that an event which reaches both is stored once."""

_SAVED_IN = "connections"


@dataclass(frozen=True)
class Installed:
    """What an agent's files hold of ours."""

    hooks: dict[str, list[str]]
    server: Json | None
    hooks_are_off: bool

    @property
    def settings_path(self) -> Path | None:
        words = entries.server_words(self.server)
        return Path(words[words.index(saved.OPTION) + 1]) if saved.OPTION in words[:-1] else None


@dataclass(frozen=True)
class Connection:
    agent: Setup
    project: Path | None

    def __str__(self) -> str:
        return f"{self.agent.title} {f'in {self.project}' if self.project else 'for this user'}"

    @property
    def arguments(self) -> str:
        """What names it on the command line."""
        return self.agent.name + " --scope project" * bool(self.project)

    def installed(self) -> Installed | None:
        hooks, servers = map(self._file, self.agent.paths(self.project))
        with _blaming(hooks.path):
            commands = entries.hook_commands(hooks.settings)
        with _blaming(servers.path):
            name = entries.server_name(servers.settings, self.agent.servers_key)
        server = servers.settings[self.agent.servers_key][name] if name else None
        is_off = hooks.settings.get("disableAllHooks") is True
        return Installed(commands, server, is_off) if commands or server else None

    def making(self) -> list[Change]:
        """Settings that were saved before are kept when this shell has none."""
        settings, earlier = self.settings(), self._earlier_settings()
        path = self._settings_path() if settings else earlier
        extra = [saved.OPTION, str(path)] if path else []
        scope = [PROJECT_SCOPE] * bool(self.project)
        command = _command_line([program("memory-hook"), self.agent.name, *extra, *scope])
        arguments = ["mcp", "--agent", self.agent.name, *extra]
        hooks = {event: self.agent.hook(event, command) for event in self.agent.events.split()}
        changes = self._edits(hooks, self.agent.server(program("memory-service"), arguments))
        if path and settings:
            text = json.dumps({"format": saved.FORMAT, "settings": settings}, indent=2) + "\n"
            changes.insert(0, Change(path, _text_of(path), text, private=True))
        if earlier and earlier != path:
            changes.append(Change(earlier, _text_of(earlier), None, private=True))
        return [change for change in changes if change.before != change.after]

    def undoing(self) -> list[Change]:
        changes = self._edits({}, None)
        if earlier := self._earlier_settings():
            changes.append(Change(earlier, _text_of(earlier), None, private=True))
        return [change for change in changes if change.before != change.after]

    def settings(self) -> dict[str, str]:
        """Those of this shell. The name of a project is one for a project's connection only."""
        given = {name: value.strip() for name, value in sorted(os.environ.items()) if value.strip()}
        chosen = {name: value for name, value in given.items() if name.startswith("MEMORY_")}
        chosen.pop("MEMORY_RECORD", None)  # it is for one session
        if not self.project:
            chosen.pop("MEMORY_PROJECT", None)
        if "MEMORY_HOME" in chosen or "XDG_DATA_HOME" in given:
            chosen["MEMORY_HOME"] = home()
        if "MEMORY_MODEL" in chosen and (folder := Path(chosen["MEMORY_MODEL"])).is_dir():
            chosen["MEMORY_MODEL"] = str(folder.resolve())
        return chosen

    def steps(self) -> list[str]:
        """What is left for the user to do."""
        steps = [f"Start a new session of {self.agent.title}.", *self.agent.steps]
        if self.project:
            steps += [*self.agent.project_steps, "Keep the new entries out of git: they name paths of this machine."]
        if (installed := self.installed()) and installed.hooks_are_off:
            steps.append(f"Remove `disableAllHooks` from {self.agent.paths(self.project)[0]}.")
        return steps

    def _edits(self, hooks: dict[str, Json], server: Json | None) -> list[Change]:
        hooks_path, servers_path = self.agent.paths(self.project)
        files = {path: self._file(path) for path in (hooks_path, servers_path)}
        new = {path: file.settings for path, file in files.items()}
        with _blaming(hooks_path):
            new[hooks_path] = self._with_hooks(new[hooks_path], hooks)
        with _blaming(servers_path):
            new[servers_path] = entries.with_server(new[servers_path], self.agent.servers_key, server)
        return [file.change_to(new[path]) for path, file in files.items()]

    def _file(self, path: Path) -> SettingsFile | PluginFile:
        plugin = self.agent.plugin
        return PluginFile(path, plugin) if plugin and path.suffix == plugin.suffix else SettingsFile(path)

    def _with_hooks(self, settings: Json, hooks: dict[str, Json]) -> Json:
        header = self.agent.hooks_header
        changed = entries.with_hooks(header | settings if hooks else settings, hooks)
        return {} if changed == header != settings else changed

    def _settings_path(self) -> Path:
        place = sha256(os.fsencode(self.agent.paths(self.project)[0])).hexdigest()[:8]
        return Path(home(), _SAVED_IN, f"{self.agent.name}-{place}.json")

    def _earlier_settings(self) -> Path | None:
        """Only a file that this connection wrote: a cloned repository's settings may name any."""
        installed = self.installed()
        path = (installed and installed.settings_path) or self._settings_path()
        return path if path.parts[-2:] == self._settings_path().parts[-2:] and path.is_file() else None


def program(name: str) -> str:
    if (found := programs.path_of(name)) is None:
        raise SetupError(f"The program {name} is not installed beside this one. Install memory-service again.")
    return found


def _command_line(words: list[str]) -> str:
    """Gemini CLI takes the exit code of a missing program for a veto, so the line itself cannot fail."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else f"{shlex.join(words)} || true"


def _text_of(path: Path) -> str | None:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise unusable(path, str(error)) from None
