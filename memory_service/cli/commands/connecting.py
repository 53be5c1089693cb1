"""Connecting coding agents, and checking that they are."""

import sys
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

import click

from memory_service.agents.claude_code import plugin
from memory_service.agents.registry import AGENTS, setup_of
from memory_service.capture.redact import redact
from memory_service.cli.calling import json_option, options
from memory_service.cli.output import console, print_json, safe, styled, wants_json
from memory_service.connect.connection import Connection
from memory_service.connect.doctor import examine
from memory_service.connect.files import Change, carry_out
from memory_service.local import launch
from memory_service.local.address import service_url
from memory_service.local.git import checkout_root
from memory_service.protocol.errors import SetupError

connection_options = options(
    click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False)),
    click.option(
        "--scope",
        type=click.Choice(["user", "project"]),
        default="user",
        show_default=True,
        help="For all your projects, or only the one that you are in.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the changes, and make none."),
    json_option,
)

_WOULD = {"created": "Would create", "changed": "Would change", "removed": "Would remove"}


def connection_of(agent: str, scope: str) -> Connection:
    return Connection(setup_of(AGENTS[agent]), Path(checkout_root() or Path.cwd()) if scope == "project" else None)


def as_json(changes: list[Change], dry_run: bool) -> dict[str, object]:
    files = [{"path": str(change.path), "action": _action(change), "diff": _diff(change)} for change in changes]
    return {"dry_run": dry_run, "files": files}


def show_changes(changes: list[Change], dry_run: bool) -> None:
    for change in changes:
        click.echo(safe(f"{_WOULD[_action(change)] if dry_run else _action(change).title()} {change.path}"))
        if dry_run and (diff := _diff(change)):
            click.echo(safe(diff))


def _action(change: Change) -> str:
    return "created" if change.before is None else "removed" if change.after is None else "changed"


def _diff(change: Change) -> str:
    """The lines around a change may hold another server's token."""
    if change.private:
        return ""
    before, after = ((text or "").splitlines() for text in (change.before, change.after))
    return redact("\n".join(list(unified_diff(before, after, n=1, lineterm=""))[2:]))[0]


@click.command()
@connection_options
@click.option("--ingest/--no-ingest", default=None, help="Read its past sessions without asking, or do not offer to.")
def connect(agent: str, scope: str, dry_run: bool, ingest: bool | None) -> None:
    """Give a coding agent the hooks and the MCP server. Its other settings stay."""
    if ingest and wants_json():
        raise click.UsageError("--ingest goes without --json; `memory-service ingest --json` reads past sessions too.")
    connection = connection_of(agent, scope)
    changes, steps, settings = connection.making(), connection.steps(), list(connection.settings())
    if not dry_run:
        carry_out(changes)
    if launch.can_start(url := service_url()) and not launch.answers(url, 1):
        steps.insert(0, "Run `memory-service start`: its first start downloads the model. Later, a session starts it.")
    if wants_json():
        print_json(as_json(changes, dry_run) | {"settings": settings, "steps": steps})
        return
    show_changes(changes, dry_run)
    if settings and changes:
        click.echo(safe(f"The agent {'would get' if dry_run else 'gets'} this shell's {', '.join(settings)}."))
    state = "is already" if not changes else "would be" if dry_run else "is now"
    click.echo(safe(f"{connection} {state} connected. What is left for you:"))
    for number, step in enumerate([*steps, "Check it all with `memory-service doctor`."], 1):
        click.echo(safe(f"  {number}. {step}"))
    if ingest is not False and not dry_run:
        from memory_service.cli.past_sessions import offer

        offer(connection, agreed=bool(ingest))


def _still_recording(but: Connection) -> list[Connection]:
    """Some agents also run the hooks of another, so those of all agents count."""
    here = Path(checkout_root() or Path.cwd())
    found: list[Connection] = []
    for setup in map(setup_of, AGENTS.values()):
        for other in (Connection(setup, None), Connection(setup, here)):
            is_new = setup.paths(other.project)[0] not in [one.agent.paths(one.project)[0] for one in (but, *found)]
            with suppress(SetupError):  # `doctor` tells of settings that cannot be read
                if is_new and (installed := other.installed()) and installed.hooks:
                    found.append(other)
    return found


@click.command()
@connection_options
def disconnect(agent: str, scope: str, dry_run: bool) -> None:
    """Undo `connect`. What was remembered stays."""
    connection = connection_of(agent, scope)
    changes = connection.undoing()
    if not dry_run:
        carry_out(changes)
    others = _still_recording(but=connection)
    has_plugin = plugin.is_enabled(checkout_root() or str(Path.cwd()))
    if wants_json():
        names = [other.arguments for other in others] + ["claude-code plugin"] * has_plugin
        print_json(as_json(changes, dry_run) | {"still_recording": names})
        return
    show_changes(changes, dry_run)
    if not changes:
        click.echo(safe(f"{connection} is not connected."))
    elif not dry_run:
        click.echo(safe(f"{connection} is disconnected from its next session on. What was remembered stays."))
    for other in others:
        click.echo(safe(f"{other} still records: `memory-service disconnect {other.arguments}` ends that."))
    if has_plugin:
        click.echo(f"Claude Code's plugin still records: `claude plugin uninstall {plugin.NAME}` ends that.")


_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


@click.command()
@json_option
def doctor() -> None:
    """Check every part, from the agents to the database, and say how to mend it. Exits 1 if one has failed."""
    findings = examine()
    if wants_json():
        print_json({"results": findings})
    else:
        for one in findings:
            line = styled(f"{one.status:8}", _STYLES[one.status]) + styled(f"{one.part:12} {one.detail}")
            console().print(line + styled(f"\n{'':21}{one.fix}" if one.fix else "", "bold"), soft_wrap=True)
    sys.exit(1 if any(one.status == "failed" for one in findings) else 0)
