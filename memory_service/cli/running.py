"""What `start`, `stop` and `status` share."""

import click

from memory_service.cli.output import print_json, safe, wants_json
from memory_service.connect.state import State
from memory_service.local.address import DEFAULT_HOST, service_url

url_option = click.option(
    "--port",
    "url",
    type=click.IntRange(1, 65535),
    callback=lambda _context, _option, port: f"http://{DEFAULT_HOST}:{port}" if port else service_url(),
    help="A port of this machine, in place of MEMORY_URL.",
)


def show_state(state: State) -> None:
    if wants_json():
        print_json(state)
        return
    lines = [f"{state.status.title()}: {state.trouble or state.url}"]
    if health := state.health:
        lines.append(
            f"Model    {health.model}, {health.model_state}; {health.pending_embeddings:,} records wait for it"
        )
    if state.pid:
        lines += [f"Process  {state.pid}", f"Log      {state.log}"]
    lines.append(f"Home     {state.home}")
    if state.spooled:
        lines.append(f"Spooled  {state.spooled:,}")
    click.echo(safe("\n".join(lines)))
