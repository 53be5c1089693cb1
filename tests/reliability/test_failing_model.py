"""A model that fails is seen to fail, and does not take the process with it."""

import sys
from subprocess import run

import numpy as np
import pytest

from tests.support.hooks import post, prompt
from tests.support.services import environment, until

# In place of the model, a thread that enters and leaves onnxruntime for ever.
SERVE_WHILE_LOADING = """
import threading
from memory_service.cli.main import main
from memory_service.protocol.errors import SetupError
from memory_service.service import lifecycle

load, busy = lifecycle.load_embedder, threading.Event()

def keep_loading(*arguments):
    embedder = load(*arguments)
    while True:
        embedder.embed_query("a")
        busy.set()

def refuse(settings):
    busy.wait(120)
    raise SetupError("The database is away.")

lifecycle.load_embedder, lifecycle.open_database = keep_loading, refuse
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("for_a_caller", [True, False])
async def test_health_is_not_ok_while_vectors_fail_and_no_wrong_one_is_stored(api, embedder, monkeypatch, for_a_caller):
    async def failing():
        health = await api.ok("GET", "/health")
        return health["status"] == "degraded" and health

    with monkeypatch.context() as patched:
        patched.setattr(embedder._encoder, "encode", lambda texts, _: np.full((len(texts), 384), np.nan, np.float32))
        await (api.note("Refunds take two weeks") if for_a_caller else post(api, prompt("How long do refunds take?")))
        health = await until(failing)
        assert (health["model_state"], health["pending_embeddings"]) == ("failed", 1)
    await api.embedded()


@pytest.mark.slow
def test_a_start_that_fails_while_the_model_loads_exits_with_its_message(tmp_path):
    command = [sys.executable, "-c", SERVE_WHILE_LOADING, "serve", "--port", "0"]
    ended = run(command, env=environment(tmp_path), capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (1, "Error: The database is away.\n")
