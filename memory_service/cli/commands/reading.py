"""Finding memories, and reading them."""

from functools import partial
from typing import Any

import click

from memory_service.cli.calling import ask, filter_options, given, json_option
from memory_service.cli.output import console, note, safe, styled
from memory_service.cli.views import (
    counted,
    shortened,
    show_list,
    show_memory,
    show_more,
    show_search,
    show_table,
    when,
)
from memory_service.protocol.context import CONTEXT, Context
from memory_service.protocol.links import COMPARE, LINEAGE, Comparison, Lineage
from memory_service.protocol.memories import GET, HISTORY, History
from memory_service.protocol.recall import RECENT, SEARCH, MemoryPage


@click.command()
@click.argument("query", nargs=-1, required=True)
@filter_options
@click.option("-n", "--limit", type=int, help="How many results; 10 by default.")
@click.option("--rerank", is_flag=True, help="Slower, and more accurate in English.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@json_option
def search(query: tuple[str, ...], **fields: Any) -> None:
    """Search by meaning and by words."""
    request = given(fields | {"query": " ".join(query)})
    ask(SEARCH, request, partial(show_search, project=request.get("project")))


@click.command()
@filter_options
@click.option("-n", "--limit", type=int, help="How many records; 20 by default.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def recent(**fields: Any) -> None:
    """List the newest records."""
    ask(RECENT, given(fields), _show_recent)


def _show_recent(page: MemoryPage) -> None:
    show_list(page.results)
    if not page.results:
        note("No records. Add one with `memory-service capture`, or look wider with --all-projects --include-noise.")
    show_more(page.next_cursor)


@click.command()
@click.argument("query", nargs=-1)
@click.option("-d", "--depth", help="light (the default), medium or deep.")
@click.option("--max-tokens", type=int, help="A token is counted as three bytes.")
@click.option("--max-chars", type=int, help="At most this many characters.")
@click.option("--max-items", type=int, help="At most this many records.")
@filter_options
@json_option
def context(query: tuple[str, ...], **fields: Any) -> None:
    """Print text for a prompt; without a QUERY, the briefing."""
    ask(CONTEXT, given(fields | {"query": " ".join(query) or None}), _show_context)


def _show_context(context: Context) -> None:
    if context.text:
        click.echo(safe(context.text))
    note(
        f"{context.route}: {counted(len(context.sources), 'record')}, {counted(context.tokens, 'token')}, "
        f"{context.omitted} left out, {context.withheld} withheld as noise"
    )


@click.command()
@click.argument("memory_id", metavar="ID")
@click.option("--history", is_flag=True, help="Show its changes and its outcomes instead.")
@json_option
def show(memory_id: str, history: bool) -> None:
    """Show one memory, whole."""
    if history:
        ask(HISTORY, {"id": memory_id}, _show_history)
    else:
        ask(GET, {"id": memory_id}, show_memory)


def _show_history(history: History) -> None:
    if history.placements:
        rows = [(when(p.replaced_at), p.replaced_by, p.kind, p.tier, p.placement.reason) for p in history.placements]
        show_table(["until", "replaced by", "kind", "tier", "because"], rows)
    if history.edits:
        edits = [
            (when(one.edited_at), one.edited_by, one.field, shortened(one.before or ""), shortened(one.after or ""))
            for one in history.edits
        ]
        show_table(["at", "edited by", "field", "from", "to"], edits)
    if history.outcomes:
        reports = [(when(one.at), one.result, one.session_id, one.note) for one in history.outcomes]
        show_table(["at", "outcome", "session", "note"], reports)
    if not (history.placements or history.edits or history.outcomes):
        note("It has never been changed, and has no outcomes.")
    note(f"Revision {history.revision}")


@click.command()
@click.argument("memory_id", metavar="ID")
@json_option
def lineage(memory_id: str) -> None:
    """List a memory's ancestors and descendants."""
    ask(LINEAGE, {"id": memory_id}, _show_lineage)


def _show_lineage(lineage: Lineage) -> None:
    sides = {"ancestor": lineage.ancestors, "descendant": lineage.descendants, "related": lineage.related}
    rows = [
        (side, one.distance, one.relation, one.id, shortened(one.content, 48))
        for side, relatives in sides.items()
        for one in relatives
    ]
    if rows:
        show_table(["", "links away", "by", "id", "content"], rows)
    else:
        note("It has no links.")
    if lineage.truncated:
        note("Only the nearest are shown.")


@click.command()
@click.argument("id", metavar="ID")
@click.argument("other", metavar="OTHER_ID")
@json_option
def compare(**fields: str) -> None:
    """Show the lines in which two memories differ."""
    ask(COMPARE, fields, _show_comparison)


def _show_comparison(comparison: Comparison) -> None:
    out = console()
    for line in comparison.lines:
        sign, colour = ("-", "red") if line.change == "removed" else ("+", "green")
        out.print(styled(f"{line.line:>4} ", "dim") + styled(f"{sign} {line.text}", colour), soft_wrap=True)
    if not comparison.lines:
        note("No line differs.")
