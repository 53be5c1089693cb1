"""Checking every part between an agent and the database. Nothing is changed, stored or started."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memory_service import __version__
from memory_service.agents.claude_code import plugin
from memory_service.agents.registry import AGENTS, setup_of
from memory_service.capture.names import DEFAULT_PROJECT
from memory_service.client import Client, ServiceError, Unreachable
from memory_service.client.here import asking_for
from memory_service.connect.connection import PROJECT_SCOPE, Connection, Installed, program
from memory_service.connect.entries import server_words
from memory_service.connect.state import State, last_words, state_of
from memory_service.hooks import losses, spool
from memory_service.local import launch, saved
from memory_service.local.address import home, hook_log, service_url, spool_folder
from memory_service.local.checkout import PROJECT_FILE, checkout_of
from memory_service.local.git import checkout_root, current_branch
from memory_service.protocol.audit import INVESTIGATION, PURPOSE_HEADER
from memory_service.protocol.errors import SetupError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.projects import RESOLVE_PROJECT, Checkout, Resolved
from memory_service.protocol.reading import read
from memory_service.settings import Settings

_LEAST_FREE_BYTES = 200 << 20
_RECENT_SECONDS = 3_600
_LOSS_SECONDS = 14 * 86_400
_RESTART = "`memory-service stop`, then `memory-service start`"
_WHERE_EVENTS_GO = ("MEMORY_URL", "MEMORY_HOME", "MEMORY_DATABASE_URL", "MEMORY_API_KEY")
# A call to one of our own tools takes the whole way that an event takes, and is not stored.
_PROBE = {"hook_event_name": "PostToolUse", "tool_name": "mcp__memory__memory_search"}


class Finding(Struct):
    part: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


def examine() -> list[Finding]:
    state = state_of(service_url())
    findings = [_settings(), _home(), _project(state), *_pauses(state), *_service(state)]
    if state.health:
        findings.append(_access(state.url))
    may_ask = state.health is not None and findings[-1].status == "ok"
    return [*findings, *_agents(state.url if may_ask else None), *_spool(state.url), *_hook_log()]


def _settings() -> Finding:
    try:
        Settings.from_environment()
        return Finding("install", "ok", f"version {__version__}, with {program('memory-hook')}")
    except SetupError as error:
        return Finding("install", "failed", "The installation or a setting is wrong.", str(error))


def _home() -> Finding:
    folder = Path(home())
    nearest = next(one for one in (folder, *folder.parents) if os.path.lexists(one))
    if not os.access(nearest, os.W_OK | os.X_OK) or not nearest.is_dir():
        return Finding("home", "failed", f"{nearest} is not a folder that you can write to.", "Set MEMORY_HOME to one.")
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        return Finding("home", "warning", f"{folder} has {free >> 20} MiB free.", "Make room on that disk.")
    return Finding("home", "ok", str(folder))


def _project(state: State) -> Finding:
    checkout, branch = checkout_of(), current_branch()
    found = Resolved(project=checkout.name if checkout else DEFAULT_PROJECT)
    if checkout and not checkout.is_chosen and state.health:
        with suppress(ServiceError, Unreachable), Client(state.url, timeout=10, retries=0) as client:  # `access` tells
            found = client.call(RESOLVE_PROJECT, asking_for(checkout, claim=False))
    detail = found.project + (f", on {branch}" if branch else "")
    if found.not_allowed:
        detail = f"{detail}. {PROJECT_FILE} names {found.not_allowed}, which is another's."
        return Finding("project", "warning", detail, "To share that project, run `memory-service projects allow`.")
    return Finding("project", "ok", detail)


def _pauses(state: State) -> Iterator[Finding]:
    if state.paused:
        yield Finding(
            "recording", "warning", f"It is off for {', '.join(state.paused)}.", "`memory-service resume` undoes that."
        )


def _service(state: State) -> Iterator[Finding]:
    if (health := state.health) is None:
        fix = "Check MEMORY_URL, and that the service runs there."
        if launch.can_start(state.url):
            fix = "Run `memory-service start`."
            if state.status == "failing":
                fix = f"Check MEMORY_DATABASE_URL, and that no other program has the port. Then {_RESTART}."
            if said := last_words(state.log):
                fix += f" {state.log} ends: {said}"
        yield Finding("service", "failed", state.trouble or "", fix)
        return
    if health.version == __version__:
        yield Finding("service", "ok", f"running at {state.url}")
    else:
        detail = f"{state.url} runs version {health.version}, and this is {__version__}."
        yield Finding("service", "warning", detail, f"Restart it: {_RESTART}.")
    yield Finding("database", "ok", f"answers; {health.pending_embeddings:,} records wait for their vectors")
    if health.model_state == "ready":
        yield Finding("model", "ok", f"{health.model} on {health.engine}")
    elif health.model_state == "loading":
        yield Finding("model", "warning", f"{health.model} is loading.", "Wait: the first start downloads it.")
    else:
        fix = f"The service's log says why. Check MEMORY_MODEL and the network, then {_RESTART}."
        yield Finding(
            "model", "failed", f"{health.model} did not load or does not work, so search goes by words alone.", fix
        )


def _access(url: str) -> Finding:
    checkout = checkout_of()
    try:
        with Client(url, timeout=10, retries=0) as client:
            described = read(Checkout, checkout.fields()) if checkout and not checkout.is_chosen else None
            client.hook("claude-code", _PROBE, checkout.name if checkout else None, checkout=described, record=False)
    except (ServiceError, Unreachable) as error:
        fix = "Run this again; if it stays, read the service's log."
        if isinstance(error, ServiceError) and error.status in (401, 403):
            fix = "Set MEMORY_API_KEY to a writer's key, or run `memory-service keys create --save` with one's options."
        return Finding("access", "failed", str(error), fix)
    return Finding("access", "ok", "hooks may write to this project")


def _agents(url: str | None) -> Iterator[Finding]:
    here, any_found = Path(checkout_root() or Path.cwd()), False
    for agent in map(setup_of, AGENTS.values()):
        found = []
        places = [None] if agent.paths(here)[0] == agent.paths(None)[0] else [None, here]
        for connection in (Connection(agent, place) for place in places):
            try:
                if installed := connection.installed():
                    found.append(installed)
                    yield _fault(connection, installed) or _last_heard(connection, url)
            except SetupError as error:
                yield Finding(agent.name, "failed", f"The settings of {connection} cannot be read.", str(error))
        if (
            len(found) > 1
            and found[0].hooks
            and any(PROJECT_SCOPE not in lines[0] for lines in found[1].hooks.values())
        ):
            detail = "It is connected for this user and, by an earlier release, in this project: events may come twice."
            yield Finding(agent.name, "warning", detail, f"Run `memory-service connect {agent.name} --scope project`.")
        if not found and agent.name == "claude-code" and plugin.is_enabled(str(here)):
            any_found = True
            yield _last_heard(Connection(agent, None), url)
        any_found |= bool(found)
    if not any_found:
        yield Finding(
            "agents", "warning", "No agent is connected.", f"Run `memory-service connect {'|'.join(AGENTS)}`."
        )


def _fault(connection: Connection, installed: Installed) -> Finding | None:
    name, again = connection.agent.name, f"Run `memory-service connect {connection.arguments}`."
    if missing := [event for event in connection.agent.events.split() if event not in installed.hooks]:
        return Finding(name, "failed", f"{connection} has no hook for {', '.join(missing)}.", again)
    if installed.server is None:
        return Finding(name, "failed", f"{connection} has no MCP server.", again)
    programs = {_program_in(line) for lines in installed.hooks.values() for line in lines}
    if gone := sorted(one for one in {*programs, server_words(installed.server)[0]} if not shutil.which(one)):
        return Finding(name, "failed", f"{connection} runs {gone[0]}, which is not there.", again)
    if installed.hooks_are_off:
        return Finding(name, "failed", f"{connection} has its hooks switched off.", connection.steps()[-1])
    try:
        theirs = saved.read(str(installed.settings_path)) if installed.settings_path else {}
    except (OSError, ValueError) as error:
        return Finding(name, "failed", f"{connection} has lost its settings: {error}.", again)
    ours = connection.settings()
    if other := [one for one in _WHERE_EVENTS_GO if theirs.get(one) != ours.get(one)]:
        detail = f"{connection} was connected with another {', '.join(other)} than this shell has."
        return Finding(name, "warning", detail, "If the shell is right, disconnect it and connect it again.")
    return None


def _last_heard(connection: Connection, url: str | None) -> Finding:
    name = connection.agent.name
    if url is None:
        return Finding(name, "ok", f"{connection} is connected")
    with Client(url, timeout=10, retries=0) as client:
        client.http.headers[PURPOSE_HEADER] = INVESTIGATION
        try:
            latest = client.recent(agent_id=name, kinds=[Kind.HOOK_EVENT, Kind.USER_PROMPT], limit=1).results
        except (ServiceError, Unreachable) as error:
            return Finding(name, "warning", f"{connection} is connected; its events cannot be listed.", str(error))
    if latest:
        return Finding(name, "ok", f"{connection}; last event {latest[0].occurred_at.astimezone():%Y-%m-%d %H:%M}")
    return Finding(name, "warning", f"{connection} has sent no event yet.", " ".join(connection.steps()))


def _program_in(line: str) -> str:
    try:
        words = shlex.split(line)
    except ValueError:
        words = line.split()
    return os.path.expandvars(next((word for word in words if "memory-hook" in word), line))


def _spool(url: str) -> Iterator[Finding]:
    mine, everyones, refused = len(spool.waiting(url)), len(spool.waiting()), len(spool.set_aside())
    if mine:
        fix = "They are sent once the service takes them; `memory-service start` tries now."
        yield Finding("spool", "warning", f"Events that wait for the service: {mine:,}.", fix)
    if everyones > mine:
        fix = f"Run `memory-service start` with that MEMORY_URL and MEMORY_API_KEY, or empty {spool_folder()}."
        yield Finding("spool", "warning", f"Events that wait for another address or key: {everyones - mine:,}.", fix)
    if refused:
        fix = f"Read or delete the files named *{spool.SET_ASIDE} in {spool_folder()}."
        yield Finding("spool", "warning", f"Events that were damaged or refused: {refused:,}.", fix)
    if lost := losses.lately(_LOSS_SECONDS):
        fix = "`memory-service ingest` reads them from the agents' transcripts. MEMORY_SPOOL_MIB sets the spool's size."
        yield Finding("losses", "warning", lost, fix)
    if not everyones and not refused:
        yield Finding("spool", "ok", "no event is waiting")


def _hook_log() -> Iterator[Finding]:
    """The spool speaks for the events that were kept; this is for those that were lost."""
    said = last_words(hook_log())
    if said and not said.endswith("spooled") and time.time() - Path(hook_log()).stat().st_mtime < _RECENT_SECONDS:
        yield Finding("hook", "warning", f"It lost an event lately: {said}.", f"{hook_log()} has the others.")
