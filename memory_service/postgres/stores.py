"""Creating a store, and copying it before a migration."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memory_service.postgres.binaries import launch, program_path
from memory_service.postgres.files import (
    MAJOR_VERSION,
    USE_EXTERNAL,
    Account,
    EmbeddedError,
    Layout,
    hand_over,
    setup_account,
)
from memory_service.protocol.limits import MIB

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

KEPT_DAYS = 5

_PREFIX = "before-"
_SPARE_BYTES = 128 * MIB  # for the copy's write-ahead log, and for the migration itself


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
            "release of memory-service that wrote it, move that folder away, and import it with this one. "
            "docs/database.md has the steps."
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


def make(layout: Layout, url: str, migration: str) -> Path:
    """A data folder that PostgreSQL can start on. It is consistent although the server runs."""
    copy, staging = layout.root / f"{_PREFIX}{migration}", layout.root / f"{_PREFIX}unfinished"
    shutil.rmtree(staging, ignore_errors=True)
    _require_room(layout)
    options = [f"--dbname={url}", f"--pgdata={staging}", "--checkpoint=fast", "--no-manifest", "--no-password"]
    done = subprocess.run(
        [program_path("pg_basebackup"), *options],
        env={name: value for name, value in os.environ.items() if not name.startswith("PG")},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        shutil.rmtree(staging, ignore_errors=True)
        raise EmbeddedError(
            f"Copying the store before its upgrade failed, and nothing was changed:\n{done.stderr.strip()}"
        )
    shutil.rmtree(copy, ignore_errors=True)  # from an upgrade that was interrupted
    return staging.rename(copy)


def remove_old(layout: Layout) -> None:
    for copy in layout.root.glob(f"{_PREFIX}*"):
        with suppress(FileNotFoundError):  # another process was quicker
            if time.time() - copy.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(copy, ignore_errors=True)


def remove_copies(layout: Layout) -> None:
    for copy in layout.root.glob(f"{_PREFIX}*"):
        shutil.rmtree(copy)


def size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # the server is running
                size += Path(parent, name).stat().st_size
    return size


def _require_room(layout: Layout) -> None:
    needed = _SPARE_BYTES + size_of(layout.data / "base")
    if (free := shutil.disk_usage(layout.root).free) < needed:
        raise EmbeddedError(
            f"The store is copied before it is upgraded. That needs {needed // MIB:,} MiB in {layout.root}, "
            f"which has {free // MIB:,} MiB free. Make room and start again; nothing was changed."
        )
