"""The offer that follows `connect`: to read the agent's past sessions, after showing which."""

import sys
from pathlib import Path

import click

from memory_service.cli.calling import connected
from memory_service.cli.commands.ingest import run_ingest
from memory_service.cli.output import note, safe
from memory_service.cli.views import counted, show_table
from memory_service.client import Client
from memory_service.connect.connection import Connection
from memory_service.ingest import past
from memory_service.ingest.job import Job, Report
from memory_service.local import launch
from memory_service.local.address import service_url
from memory_service.local.checkout import checkout_of


def offer(connection: Connection, *, agreed: bool) -> None:
    """Nothing is read without a yes. Where nobody can be asked, this says how to give one."""
    if not connection.agent.transcripts():
        return
    with connected(counted=False) as client:
        sessions = _sessions(connection, client if launch.answers(service_url(), 5) else None)
    if not sessions:
        return
    click.echo(safe(f"\n{connection.agent.title} has past sessions here. Each would go to its own project:"))
    show_table(["project", "sessions"], [(project, f"{len(found):,}") for project, found in sessions.items()])
    note("To leave a folder out, run `memory-service pause --folder FOLDER` first.")
    total = counted(sum(map(len, sessions.values())), "session")
    if not agreed and not (sys.stdin.isatty() and click.confirm(f"Read these {total} now?", err=True)):
        click.echo(f"To read them later: memory-service connect {connection.arguments} --ingest")
        return
    launch.ensure_running()
    files = {file for found in sessions.values() for its_files in found.values() for file in its_files}
    only = {session for found in sessions.values() for session in found} if connection.project else None
    run_ingest(sorted(files), project="default", only_sessions=only)


def _sessions(connection: Connection, client: Client | None) -> dict[str, dict[str, list[Path]]]:
    job = Job(client, "default", report=Report(dry_run=True))
    found = past.by_project(job, connection.agent)
    if connection.project is None:
        return found
    own = job.resolved(checkout_of(str(connection.project))).project
    return {own: found[own]} if own in found else {}
