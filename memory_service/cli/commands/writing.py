"""Capturing a memory, and saying more about one."""

import codecs
import sys
from typing import Any

import click
from click.core import ParameterSource

from memory_service.cli.calling import ask, given, json_option, project_here, written_project_option
from memory_service.cli.output import console, styled
from memory_service.cli.views import placement, show_memory
from memory_service.local.git import current_branch
from memory_service.protocol import limits
from memory_service.protocol.errors import too_large
from memory_service.protocol.links import LINK, UNLINK
from memory_service.protocol.memories import CAPTURE, CORRECT, OWNER, RECORD_OUTCOME, Memory, Receipt, user_of


@click.command()
@click.argument("content", nargs=-1)
@written_project_option
@click.option("-k", "--kind", help="The kind, if it should not be inferred.")
@click.option("--tier", help="durable, warm or cold, if not the kind's own.")
@click.option("--thought-type", "--type", help="Such as decision, lesson or result.")
@click.option("--source", help="Where it comes from, such as ci or hook.")
@click.option("--track", help="The line of work.")
@click.option("--branch", help="The branch. By default, your checkout's, when the project is its own.")
@click.option("-t", "--tag", "--tags", "tags", multiple=True, help="Repeat it, or use commas.")
@click.option("--agent", "--agent-id", "agent_id", help="The agent that writes it.")
@click.option("--principal", help="On whose behalf.")
@click.option("--session", "--session-id", "session_id", help="The session.")
@click.option("--metadata", metavar="JSON", help="A JSON object.")
@click.option("--occurred-at", metavar="TIME", help="When it happened, if not now.")
@click.option("--supersedes", metavar="ID", help="The memory that this one replaces.")
@click.option("--expires-at", metavar="TIME", help="When it is hidden.")
@click.option("--shared/--private", default=None, help="For everyone or for you alone, whatever its type.")
@click.option("--all-projects", "everywhere", is_flag=True, help="For a preference: it holds in all your projects.")
@click.option("--idempotency-key", help="Repeating a key stores nothing twice.")
@json_option
def capture(content: tuple[str, ...], everywhere: bool, **fields: Any) -> None:
    """Remember CONTENT, or standard input."""
    text = " ".join(content) if content not in ((), ("-",)) else _standard_input()
    if fields["branch"] is None and (branch := current_branch()):
        is_named = click.get_current_context().get_parameter_source("project") is not ParameterSource.DEFAULT
        fields["branch"] = None if is_named and fields["project"] != project_here(writing=False) else branch
    ask(CAPTURE, given(fields | {"content": text}) | {"all_projects": everywhere}, _show_receipt)


def _standard_input() -> str:
    if sys.stdin.isatty():
        raise click.UsageError("Give the text to remember, or pipe it in.")
    data = sys.stdin.buffer.read(2 * limits.CONTENT_BYTES + 3)
    if len(data) > 2 * limits.CONTENT_BYTES + 2:  # too long even as UTF-16
        raise too_large("content", limits.CONTENT_BYTES, "capture it in parts")
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise click.ClickException(f"Standard input is not UTF-8 at byte {error.start}; convert it first.") from None


def _readers(memory: Memory) -> str:
    """Someone who works alone is not told."""
    if user_of(memory) == OWNER:
        return ""
    return f", private to {memory.user_id}" if memory.user_id else ", shared"


def _show_receipt(receipt: Receipt) -> None:
    memory = receipt.memory
    verb = "Stored" if receipt.status == "stored" else "Already stored"
    console().print(styled(f"{verb} {memory.id} in {memory.project}{_readers(memory)}", "bold"), soft_wrap=True)
    console().print(placement(memory) + styled(f", because {memory.placement.reason}"), soft_wrap=True)


@click.command()
@click.argument("id", metavar="ID")
@click.option("-k", "--kind", help="The new kind.")
@click.option("--tier", help="durable, warm or cold.")
@click.option("--track", help="The new line of work; '' clears it.")
@click.option("--branch", help="The new branch; '' clears it.")
@click.option("-t", "--tag", "--tags", "tags", multiple=True, help="These replace its tags.")
@click.option("--content", help="A new text, which makes a new version.")
@click.option("--if-revision", help="Only if `show --history` would still give this revision.")
@json_option
def correct(**fields: Any) -> None:
    """Change a memory's text, kind, tier, track, branch or tags."""
    ask(CORRECT, given(fields), show_memory)


@click.command()
@click.argument("id", metavar="ID")
@click.argument("result", metavar="success|failure")
@click.option("--note", help="What happened.")
@click.option("--session", "--session-id", "session_id", help="The session in which it was tried.")
@json_option
def outcome(**fields: Any) -> None:
    """Record how acting on a memory ended."""
    ask(RECORD_OUTCOME, given(fields), show_memory)


@click.command()
@click.argument("from_id")
@click.argument("relation", metavar="relates_to|derived_from|supersedes")
@click.argument("to_id")
@click.option("--remove", is_flag=True, help="Remove the link instead.")
@json_option
def link(remove: bool, **fields: str) -> None:
    """Link two memories of one project."""
    if remove:
        ask(UNLINK, fields, lambda _: click.echo("Removed the link"))
    else:
        ask(LINK, fields, lambda link: click.echo(f"{link.from_id} {link.relation} {link.to_id}"))
