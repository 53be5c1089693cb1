import asyncio

import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import print_json, wants_json
from memory_service.protocol.errors import SetupError
from memory_service.settings import Settings


@click.command()
@click.option("--shards", type=click.IntRange(1, 4096), default=32, show_default=True, help="Counts on the first run.")
@json_option
def command(shards: int) -> None:
    """Spread the store at MEMORY_DATABASE_URL over its Citus cluster. Safe to run again."""
    from memory_service.store.setup import distribute

    if (url := Settings.from_environment().database_url) is None:
        raise SetupError("The embedded database cannot be distributed. Set MEMORY_DATABASE_URL to a Citus coordinator.")
    done = asyncio.run(distribute(url, shards))
    if wants_json():
        print_json(done._asdict())
    else:
        news = f"Distributed {len(done.distributed)} tables" if done.distributed else "Already distributed"
        click.echo(f"{news}. Shards: {done.shards}. Nodes: {done.nodes}.")
