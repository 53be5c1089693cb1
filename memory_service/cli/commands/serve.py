import click

from memory_service.local.address import DEFAULT_HOST, DEFAULT_PORT
from memory_service.settings import Settings


@click.command()
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 for any.")
@click.option("--workers", type=click.IntRange(1), default=1, show_default=True, help="Processes, each with a model.")
def command(host: str, port: int, workers: int) -> None:
    """Run the service, until Ctrl-C."""
    from memory_service.api.server import run, serve

    run(serve(Settings.from_environment(), host, port, workers))
