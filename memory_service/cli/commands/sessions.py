"""Listing sessions, and reading one."""

from typing import Any

import click
from rich.padding import Padding

from memory_service.cli.calling import all_users_option, ask, filter_options, given, json_option, project_option
from memory_service.cli.output import console, note, styled
from memory_service.cli.views import (
    counted,
    shortened,
    show_more,
    when,
)
from memory_service.protocol.kinds import Kind
from memory_service.protocol.sessions import SESSIONS, TIMELINE, TURNS, SessionPage, Timeline, Turns, role_of


@click.command()
@click.argument("query", nargs=-1)
@click.option("--failed", is_flag=True, help="Only those in which a run or a tool call failed.")
@filter_options
@click.option("-n", "--limit", type=int, help="How many sessions; 20 by default.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def sessions(query: tuple[str, ...], **fields: Any) -> None:
    """List the latest sessions, each with its request and how it ended. QUERY is words said in them."""
    ask(SESSIONS, given(fields | {"query": " ".join(query) or None}), _show_sessions)


def _show_sessions(page: SessionPage) -> None:
    out = console()
    for session in page.results:
        same_day = session.started_at.date() == session.ended_at.date()
        period = f"{when(session.started_at)} to {f'{session.ended_at:%H:%M}Z' if same_day else when(session.ended_at)}"
        failures = session.failures and counted(session.failures, "failure")
        remarks = period, session.project, session.agent_id, session.branch, failures
        about = " · ".join(remark for remark in remarks if remark)
        out.print(styled(session.title or "(no request to show)", "bold"))
        lines = [
            styled(about, "dim"),
            styled(shortened(session.ending or "No answer to show.")),
            styled(f"session {session.session_id} · memory-service turns {session.last_id}", "dim"),
        ]
        for line in lines:
            out.print(Padding(line, (0, 0, 0, 2), expand=False))
        out.print()
    if not page.results:
        note("No sessions. `memory-service ingest` reads past ones; --all-projects looks wider.")
    show_more(page.next_cursor, page.total)


@click.command()
@click.argument("session_id", metavar="SESSION")
@project_option
@all_users_option
@click.option("--include-events", "--events", is_flag=True, help="Also the tool calls and events that did not fail.")
@click.option("-n", "--limit", type=int, help="How many records; 50 by default.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def timeline(**fields: Any) -> None:
    """Show a session from its start, with what hooks told the agent."""
    ask(TIMELINE, given(fields), _show_timeline)


def _show_timeline(reply: Timeline) -> None:
    for step in reply.results:
        if step.prompt:
            _show_one("prompt", "as its answer keeps it", step.prompt)
        text = step.content + "…" * (step.content_truncated is True)
        _show_one(", ".join(filter(None, [step.role, step.result])), f"{when(step.occurred_at)}  {step.id}", text)
        if step.told:
            _show_one("told to the agent", "", "\n\n".join(entry or "(forgotten since)" for entry in step.told))
    show_more(reply.next_cursor)


@click.command()
@click.argument("memory_id", metavar="ID")
@click.option("-B", "--before", type=int, help="How many turns before its own; 1 by default.")
@click.option("-A", "--after", type=int, help="How many turns after its own; 1 by default.")
@click.option("--include-events", "--events", is_flag=True, default=None, help="Tool calls and other events too.")
@json_option
def turns(memory_id: str, **fields: Any) -> None:
    """Show the turns of a session around one of its records."""
    ask(TURNS, given(fields) | {"id": memory_id}, _show_turns)


def _show_turns(reply: Turns) -> None:
    if reply.earlier:
        note(f"Earlier: memory-service turns {reply.earlier}")
    for turn in reply.turns:
        if turn.prompt and turn.records[0].kind is not Kind.USER_PROMPT:
            _show_one("prompt", "as its answer keeps it", turn.prompt)
        for memory in turn.records:
            text = memory.content + "…" * (memory.content_truncated is True)
            _show_one(role_of(memory), f"{when(memory.occurred_at)}  {memory.id}", text)
    if reply.later:
        note(f"Later: memory-service turns {reply.later}")
    if reply.session_id is None:
        note("It belongs to no session.")


def _show_one(role: str, about: str, text: str) -> None:
    out = console()
    out.print(styled(role, "bold") + styled(f"  {about}", "dim"), soft_wrap=True)
    out.print(Padding(styled(text), (0, 0, 1, 2), expand=False))
