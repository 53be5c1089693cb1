import click

from memory_service.cli.calling import ask, json_option
from memory_service.cli.output import note
from memory_service.cli.views import show_memory, show_table, when
from memory_service.protocol.memories import GET, HISTORY, History


@click.command()
@click.argument("memory_id", metavar="ID")
@click.option("--history", is_flag=True, help="Show its earlier placements and its outcomes instead.")
@json_option
def command(memory_id: str, history: bool) -> None:
    """Show one memory, whole."""
    if history:
        ask(HISTORY, {"id": memory_id}, _show_history)
    else:
        ask(GET, {"id": memory_id}, show_memory)


def _show_history(history: History) -> None:
    if history.placements:
        rows = [(when(p.replaced_at), p.replaced_by, p.kind, p.tier, p.placement.reason) for p in history.placements]
        show_table(["until", "replaced by", "kind", "tier", "because"], rows)
    if history.outcomes:
        reports = [(when(one.at), one.result, one.session_id, one.note) for one in history.outcomes]
        show_table(["at", "outcome", "session", "note"], reports)
    if not history.placements and not history.outcomes:
        note("It has never been moved, and has no outcomes.")
