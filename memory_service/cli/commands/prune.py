import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from memory_service.cli.calling import given, scope_options
from memory_service.cli.removing import asking_options, remove
from memory_service.protocol.kinds import Tier

# No `m`: some would mean minutes, and some months.
_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 7 * 24, "week": 7 * 24, "y": 365 * 24, "year": 365 * 24}
_AGE = re.compile(rf"([0-9]{{1,9}}) *({'|'.join(_HOURS)})s?")


def _moment(context: click.Context, option: click.Parameter, text: str) -> datetime:
    if not (age := _AGE.fullmatch(text.strip().lower())):
        raise click.BadParameter("give a number and a unit, as in 36h, 90d, 8w or 1y.")
    try:
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    except OverflowError:
        raise click.BadParameter("nothing is that old.") from None


@click.command()
@click.option("--older-than", "until", required=True, metavar="AGE", callback=_moment, help="36h, 90d, 8w or 1y.")
@scope_options
@click.option("-k", "--kind", "kinds", multiple=True, metavar="KIND", help="Only these kinds.")
@asking_options
def command(yes: bool, dry_run: bool, **fields: Any) -> None:
    """Delete old cold records, after asking. The evidence of a fact is spared."""
    remove(given(fields) | {"tiers": Tier.COLD.value}, yes=yes, dry_run=dry_run)
