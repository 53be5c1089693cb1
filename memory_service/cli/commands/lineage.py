import click

from memory_service.cli.calling import ask, json_option
from memory_service.cli.output import note
from memory_service.cli.views import shortened, show_table
from memory_service.protocol.links import LINEAGE, Lineage


@click.command()
@click.argument("memory_id", metavar="ID")
@json_option
def command(memory_id: str) -> None:
    """List a memory's ancestors and descendants."""
    ask(LINEAGE, {"id": memory_id}, _show)


def _show(lineage: Lineage) -> None:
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
