import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import fail, print_json, safe, wants_json
from memory_service.cli.running import url_option
from memory_service.local import background, launch
from memory_service.protocol.errors import ServiceError

_SECONDS = 60


@click.command()
@url_option
@json_option
def command(url: str) -> None:
    """Stop the background service. An agent's next session starts it again, unless MEMORY_AUTOSTART is off."""
    process = background.service_process(url) if launch.can_start(url) else None
    trouble = None
    if process and not background.stop_service(process, _SECONDS):
        trouble = f"Process {process.pid} has not stopped after {_SECONDS} seconds; see {launch.log_path()}."
    elif not process and launch.answers(url, 5):
        trouble = f"What runs at {url} is not the background service of this home. Stop it where it was started."
    if trouble:
        fail(trouble, ServiceError(409, "not_stopped", trouble).problem)
    if wants_json():
        print_json({"status": "stopped", "url": url, "pid": process.pid if process else None})
    else:
        click.echo(safe(f"Stopped the service at {url}" if process else f"The service at {url} is not running."))
