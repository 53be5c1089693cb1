import click

from memory_service.cli.calling import ask, json_option
from memory_service.cli.output import console, note, styled
from memory_service.protocol.links import COMPARE, Comparison


@click.command()
@click.argument("id", metavar="ID")
@click.argument("other", metavar="OTHER_ID")
@json_option
def command(**fields: str) -> None:
    """Show the lines in which two memories differ."""
    ask(COMPARE, fields, _show)


def _show(comparison: Comparison) -> None:
    out = console()
    for line in comparison.lines:
        sign, colour = ("-", "red") if line.change == "removed" else ("+", "green")
        out.print(styled(f"{line.line:>4} ", "dim") + styled(f"{sign} {line.text}", colour), soft_wrap=True)
    if not comparison.lines:
        note("No line differs.")
