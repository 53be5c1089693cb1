"""Creating a store. It gets its real name only when it is complete and has passed a self-test."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from memory_service.store.embedded.accounts import Account, hand_over, setup_account
from memory_service.store.embedded.binaries import launch
from memory_service.store.embedded.errors import USE_EXTERNAL, EmbeddedError
from memory_service.store.embedded.folders import MAJOR_VERSION, Layout

USER = "postgres"
DATABASE = "memory"

_STAGING_PREFIX = "creating-"
_INITDB_OPTIONS = (
    f"--username={USER}",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--auth-local=trust",  # the socket is in a folder that only its owner can enter
    "--auth-host=reject",
    "--no-instructions",
)
# A pgvector built for a newer CPU dies with an illegal instruction. Better now than in the middle of a capture.
# Single-user mode reads one statement a line.
_SELF_TEST = """
BEGIN;
CREATE EXTENSION vector;
CREATE TABLE probe AS SELECT array_fill(n, ARRAY[384])::vector::halfvec(384) AS v FROM generate_series(1, 20) AS n;
CREATE INDEX ON probe USING hnsw (v halfvec_cosine_ops);
SET LOCAL enable_seqscan = off;
SELECT v <#> v FROM probe ORDER BY v <=> array_fill(1, ARRAY[384])::halfvec LIMIT 1;
ROLLBACK;
"""


def create(layout: Layout) -> None:
    """Create the data folder. The caller holds the control lock."""
    _refuse_other_versions(layout)
    for abandoned in layout.root.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=layout.root))
    try:
        account = setup_account()
        hand_over(staging, account)
        _run("Creating the database", "initdb", _INITDB_OPTIONS, staging, account)
        _run(
            "The self-test of PostgreSQL's vector index",
            "postgres",
            ["--single", "-c", "exit_on_error=on", "postgres"],
            staging,
            account,
            script=f"{_SELF_TEST}CREATE DATABASE {DATABASE} STRATEGY file_copy;\n",
        )
        staging.rename(layout.data)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    for folder in (layout.root, layout.root.parent):
        _flush(folder)


def _refuse_other_versions(layout: Layout) -> None:
    """An empty store beside the real one would look like the loss of every memory."""
    for marker in layout.root.glob("[0-9]*/PG_VERSION"):
        raise EmbeddedError(
            f"{marker.parent} holds a store of another PostgreSQL version than {MAJOR_VERSION}. Export it with the "
            "release of memory-service that wrote it, move that folder away, and import it with this one."
        )


def _run(
    step: str, program: str, arguments: Sequence[str], data: Path, account: Account | None, script: str = ""
) -> None:
    with launch(program, arguments, data=data, account=account, output=subprocess.PIPE, stdin=subprocess.PIPE) as child:
        _, complaints = child.communicate(script.encode())
    if child.returncode == 0:
        return
    if child.returncode == -signal.SIGILL:
        raise EmbeddedError(f"{step} crashed: this build needs instructions that the CPU lacks. Please {USE_EXTERNAL}.")
    cause = complaints.decode(errors="replace").strip() or f"exit status {child.returncode}"
    raise EmbeddedError(f"{step} failed in {data.parent}:\n{cause}\nPut that right, or {USE_EXTERNAL}.")


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
