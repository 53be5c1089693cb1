import codecs
import sys
from typing import Any

import click

from memory_service.cli.calling import ask, given, json_option, project_option
from memory_service.cli.output import console, styled
from memory_service.cli.views import placement
from memory_service.local.checkout import current_branch, current_project
from memory_service.protocol import jsontext, limits
from memory_service.protocol.errors import ServiceError, too_large
from memory_service.protocol.memories import CAPTURE, Receipt


@click.command()
@click.argument("content", nargs=-1)
@project_option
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
@click.option("--idempotency-key", help="Repeating a key stores nothing twice.")
@json_option
def command(content: tuple[str, ...], metadata: str | None, **fields: Any) -> None:
    """Remember CONTENT, or standard input."""
    text = " ".join(content) if content not in ((), ("-",)) else _standard_input()
    try:
        parsed = metadata and jsontext.parse(metadata.encode(errors="replace"))
    except ServiceError:
        raise click.BadParameter("it is not JSON.", param_hint="--metadata") from None
    if fields["branch"] is None and fields["project"] == current_project():
        fields["branch"] = current_branch()
    ask(CAPTURE, given(fields | {"content": text, "metadata": parsed}), _show)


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


def _show(receipt: Receipt) -> None:
    memory = receipt.memory
    verb = "Stored" if receipt.status == "stored" else "Already stored"
    console().print(styled(f"{verb} {memory.id} in {memory.project}", "bold"), soft_wrap=True)
    console().print(placement(memory) + styled(f", because {memory.placement.reason}"), soft_wrap=True)
