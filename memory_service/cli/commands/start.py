import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import fail, note
from memory_service.cli.running import show_state, url_option
from memory_service.connect.state import last_line, state_of
from memory_service.hooks import spool
from memory_service.local import launch
from memory_service.local.address import service_url
from memory_service.protocol.errors import ServiceError
from memory_service.settings import Settings

_SECONDS = 120


@click.command()
@url_option
@json_option
def command(url: str) -> None:
    """Run the service in the background, unless it is running, and send it the spooled events."""
    state = state_of(url)
    trouble = state.trouble
    if state.status == "stopped" or (state.pid and not state.health):
        if not launch.can_start(url):
            trouble = f"{trouble} Only a plain HTTP address with a port of this machine can be started here."
        else:
            Settings.from_environment()  # a wrong setting is better told here than in the log
            launch.start(url, _SECONDS)
            trouble = f"The service did not start. {state.log} ends: {last_line(state.log) or '(nothing)'}"
        state = state_of(url)
    if not state.health:
        fail(str(trouble), ServiceError(503, "unreachable", str(trouble)).problem)
    spool.replay(url, _SECONDS, postponed_too=True)
    show_state(state_of(url))
    if url != service_url():
        note(f"Commands and hooks find it with MEMORY_URL={url}")
