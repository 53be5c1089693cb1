import logging

import click

from memory_service.local.address import DEFAULT_HOST, DEFAULT_PORT
from memory_service.settings import Settings


@click.command()
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 for any.")
def command(host: str, port: int) -> None:
    """Run the service, until Ctrl-C."""
    from memory_service.api.server import run, serve

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("memory_service").setLevel(logging.INFO)
    run(serve(Settings.from_environment(), host, port))
