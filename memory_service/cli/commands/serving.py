"""Running the service: in the foreground, in the background, and on Citus; and compacting its database."""

import asyncio
import sys
import traceback

import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import fail, note, print_json, safe, wants_json, warn
from memory_service.connect.state import State, last_words, state_of
from memory_service.hooks import spool
from memory_service.local import background, launch
from memory_service.local.address import DEFAULT_HOST, DEFAULT_PORT, service_url
from memory_service.local.versions import is_older
from memory_service.protocol.errors import ServiceError, SetupError
from memory_service.protocol.limits import MIB
from memory_service.settings import Settings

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
    lines += [f"Paused   {one}" for one in state.paused]
    if state.spooled:
        lines.append(f"Spooled  {state.spooled:,}")
    click.echo(safe("\n".join(lines)))


@click.command()
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 for any.")
@click.option("--workers", type=click.IntRange(1), default=1, show_default=True, help="Processes, each with a model.")
def serve(host: str, port: int, workers: int) -> None:
    """Run the service, until Ctrl-C."""
    from memory_service.api.server import run, serve
    from memory_service.service.runtime import threads

    code = 1
    try:
        run(serve(Settings.from_environment(), host, port, workers))
        code = 0
    except (SetupError, ServiceError) as error:
        fail(str(error))
    except Exception:
        traceback.print_exc()
        sys.exit(code)
    finally:
        threads.exit_if_any_is_abandoned(code)


_START_SECONDS = 120


@click.command()
@url_option
@json_option
def start(url: str) -> None:
    """Run the service in the background, or restart an older release's, and send it the spooled events."""
    state = state_of(url)
    trouble = state.trouble
    if state.status == "stopped" or (state.pid and (not state.health or is_older(state.health.version))):
        if not launch.can_start(url):
            trouble = f"{trouble} Only a plain HTTP address with a port of this machine can be started here."
        else:
            Settings.from_environment()  # a wrong setting is better told here than in the log
            launch.start(url, _START_SECONDS)
            trouble = f"The service did not start. {state.log} ends: {last_words(state.log) or '(nothing)'}"
        state = state_of(url)
    if not state.health:
        fail(str(trouble), ServiceError(503, "unreachable", str(trouble)).problem)
    if is_older(state.health.version):
        warn(f"It runs the older version {state.health.version}. Restart it where it was started.")
    spool.replay(url, _START_SECONDS, postponed_too=True)
    show_state(state_of(url))
    if url != service_url():
        note(f"Commands and hooks find it with MEMORY_URL={url}")


@click.command()
@url_option
@json_option
def stop(url: str) -> None:
    """Stop the background service. An agent's next session starts it again, unless MEMORY_AUTOSTART is off."""
    process = background.service_process(url) if launch.can_start(url) else None
    trouble = None
    if process and not background.stop_service(process, background.STOP_SECONDS):
        trouble = f"Process {process.pid} has not stopped after a minute; see {launch.log_path()}."
    elif not process and launch.answers(url, 5):
        trouble = f"What runs at {url} is not the background service of this home. Stop it where it was started."
    if trouble:
        fail(trouble, ServiceError(409, "not_stopped", trouble).problem)
    if wants_json():
        print_json({"status": "stopped", "url": url, "pid": process.pid if process else None})
    else:
        click.echo(safe(f"Stopped the service at {url}" if process else f"The service at {url} is not running."))


@click.command()
@url_option
@json_option
def status(url: str) -> None:
    """Say whether the service is running. Exits 1 if it is not."""
    state = state_of(url)
    show_state(state)
    sys.exit(0 if state.health else 1)


@click.command()
@click.option("--shards", type=click.IntRange(1, 4096), default=32, show_default=True, help="Counts on the first run.")
@json_option
def distribute(shards: int) -> None:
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


@click.command()
@json_option
def compact() -> None:
    """Rewrite the embedded database and delete its copies: deleted text leaves its files, and the space comes back."""
    from memory_service.service.compacting import compact

    done = compact(Settings.from_environment())
    if wants_json():
        print_json(done._asdict())
    else:
        click.echo(
            f"Compacted the database from {done.bytes_before / MIB:,.0f} MiB to {done.bytes_after / MIB:,.0f} MiB."
        )
