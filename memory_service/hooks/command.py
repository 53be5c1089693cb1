"""`memory-hook AGENT`. Whatever happens it exits 0 in time, and prints nothing that could block an agent.

It runs at every step of an agent. While the service is there, it imports nothing that Python's start has not paid for.
"""

import _thread
import os
import sys
import time

from memory_service.agents import registry
from memory_service.agents.agent import Agent, Payload, event_of
from memory_service.agents.claude_code import plugin
from memory_service.hooks import losses
from memory_service.hooks.session import Session
from memory_service.local import launch, quick_json, saved, wire
from memory_service.local.address import hook_log, service_url, spool_folder, switch
from memory_service.local.checkout import checkout_of
from memory_service.local.git import current_branch, real_folder, root_as_spelled
from memory_service.local.pauses import SESSION, Pauses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

USAGE = f"""Usage: memory-hook AGENT [{saved.OPTION} FILE] < PAYLOAD

Hands one hook event to memory-service. AGENT is one of {", ".join(registry.AGENTS)}.
`memory-service connect AGENT` sets this up.
"""

_SECONDS = 1.5
# A briefing is worth a little longer. At a session's end, some agents wait for a second at most.
_SECONDS_AT_THE_START = 2.5
_SECONDS_AT_THE_END = 0.6
_STARTING_SECONDS = 6.0
_SPOOLING_SECONDS = 1.0
_MOST_BYTES = 64 << 20
_LOG_BYTES = 64 << 10
_NOT_AS_SENT = (400, 413, 422)  # too large or not UTF-8, which translating it here mends
_KEY_REFUSED = (401, 403)


class _Call:
    """The work is done in threads, so that nothing can outlast `until`, which moves as the call learns more."""

    def __init__(self) -> None:
        self.occurred_at = round(time.time(), 6)
        self.until = time.monotonic() + _seconds(_SECONDS)
        self.output: Payload = {}

    def run(self, arguments: list[str]) -> None:
        data = _standard_input()
        agent = _agent_of(arguments)
        payload = quick_json.object_in(data) if len(data) <= _MOST_BYTES else None
        if payload is None:
            raise ValueError(f"the input is not a JSON object of at most {_MOST_BYTES >> 20} MiB")
        if plugin.OPTION in arguments and plugin.is_hooked_by_connect(event_of(payload)):
            return
        agent = registry.sender(agent, payload)
        if missing := agent.from_files(payload):
            import json

            payload = payload | missing
            data = json.dumps(payload).encode()
        event, url = _Event(agent, payload, self.occurred_at), service_url()
        if event.is_recorded:
            event.options["event_id"] = event.session.event_id(" ".join(arguments), data)
        elif agent.starts(payload):  # it still gets its briefing
            event.options["record"] = "false"
        else:
            return
        seconds = {agent.start_event: _SECONDS_AT_THE_START, agent.end_event: _SECONDS_AT_THE_END}
        self.until = time.monotonic() + _seconds(seconds.get(event.name, _SECONDS))
        replies: list[tuple[int, bytes]] = []
        _within(self.left, lambda: replies.append(self._post(url, event, data)))
        status, reply = replies[0] if replies else (0, b"no answer in time")
        if status == 200 and (output := quick_json.object_in(reply)) is not None:
            # Only the context is passed on, so that whatever answers cannot stop the agent.
            if agent.takes_context(payload) and (context := agent.context_in(output)):
                self.output = agent.reply(payload, context)
        elif event.is_recorded:
            event.spool(url, with_any_key=status in _KEY_REFUSED)
            _log(f"{url}: {f'answered {status}' if status else reply.decode()}; the event was spooled")
        if agent.starts(payload) and agent.takes_context(payload) and (lost := losses.news_for("briefing")):
            self.output = agent.reply(payload, f"{lost}\n\n{agent.context_in(self.output)}".strip())
        if status in (200, *_NOT_AS_SENT):
            _replay(url, self.left() / 3)

    def left(self) -> float:
        return self.until - time.monotonic()

    def _post(self, url: str, event: "_Event", data: bytes) -> tuple[int, bytes]:
        """Status 0 comes with the reason why there was no reply."""
        if event.agent.starts(event.payload):
            if launch.may_start(url) and launch.needs_start(url, self.left()):
                self.until = time.monotonic() + _seconds(_STARTING_SECONDS)
                launch.start(url, self.left())
            _replay(url, self.left() / 3)  # first, so that the briefing holds what was waiting
        try:
            return wire.request(url, event.target(), data, self.left())
        except OSError as error:
            return 0, str(error).encode(errors="replace")


class _Event:
    def __init__(self, agent: Agent, payload: Payload, occurred_at: float) -> None:
        self.agent, self.payload, self.name = agent, payload, event_of(payload)
        named, session_id = agent.folder_of(payload), agent.session_of(payload)
        folder = real_folder(named if os.path.isdir(named) else None)
        self.session = Session(agent.name, session_id, folder, is_new=payload.get("source") == "startup")
        self.is_recorded = _is_recorded(session_id, [self.session.folder, named or folder])
        first = self.session.folder if os.path.isdir(self.session.folder) else folder  # a worktree may be gone
        checkout, here = checkout_of(first), folder == first or checkout_of(folder)
        is_at_home = here is True or (checkout and here and checkout.marks[:1] == here.marks[:1])
        self.checkout = checkout.fields() if checkout and not checkout.is_chosen else None
        self.user_id = os.environ.get("MEMORY_USER_ID", "").strip()
        self.options = {
            "project": checkout.name if checkout else None,
            "branch": current_branch(folder if is_at_home else first),
            "root": root_as_spelled(named) if os.path.isdir(named) and is_at_home else root_as_spelled(first),
            "occurred_at": str(occurred_at),
        }

    def target(self) -> str:
        options = self.options | {
            "user_id": self.user_id,
            "checkout": self.checkout and quick_json.text_of(self.checkout),
        }
        query = "&".join(f"{name}={wire.quoted(value)}" for name, value in options.items() if value)
        return f"/v1/hooks/{self.agent.name}?{query}"

    def spool(self, url: str, *, with_any_key: bool) -> None:
        from memory_service.agents.records import translate
        from memory_service.capture.redact import redact
        from memory_service.hooks import spool

        options = {name: value and redact(value)[0] for name, value in self.options.items()}
        keep_output = bool(switch("MEMORY_KEEP_OUTPUT", False))
        if observations := translate(self.agent, self.payload, keep_output=keep_output, **options):
            more = {"checkout": self.checkout, "user_id": self.user_id, "if_forgotten": "skip"}
            place = {name: value for name, value in more.items() if value}
            spool.add(url, [one | place for one in observations], with_any_key=with_any_key)


def main() -> None:
    try:
        arguments = sys.argv[1:]
        if "-h" in arguments or "--help" in arguments or os.isatty(0):
            os.write(1, USAGE.encode())
            return
        call = _Call()
        try:
            if not _within(lambda: call.left() + _SPOOLING_SECONDS, lambda: call.run(arguments)):
                _log("gave up at its deadline")
        finally:
            os.write(1, f"{quick_json.text_of(call.output)}\n".encode())
    finally:
        os._exit(0)  # also after Ctrl-C or with a closed output, and without waiting for a thread that hangs


def _is_recorded(session_id: str, folders: list[str]) -> bool:
    """A session that runs with `MEMORY_RECORD=off` is noted as paused, so that `ingest` leaves it out too."""
    pauses = Pauses()
    if switch("MEMORY_RECORD", True):
        return not pauses.cover(folders, session_id)
    if session_id and (SESSION, session_id) not in pauses.current():
        pauses.set((SESSION, session_id), session_id, paused=True)
    return False


def _agent_of(arguments: list[str]) -> Agent:
    if saved.OPTION in arguments[1:-1]:
        saved.apply(arguments[arguments.index(saved.OPTION) + 1])
    agent = registry.agent_named(arguments[0]) if arguments else None
    if agent is None:
        raise ValueError(f"the first argument must be one of {', '.join(registry.AGENTS)}")
    return agent


def _standard_input() -> bytes:
    """Read to its end even when it is too large, or the agent would meet a broken pipe."""
    chunks, size = [], 0
    while chunk := os.read(0, 1 << 20):
        if size <= _MOST_BYTES:
            chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _replay(url: str, seconds: float) -> None:
    if os.path.isdir(folder := spool_folder()) and any(name.endswith(".json") for name in os.listdir(folder)):
        from memory_service.hooks import spool

        spool.replay(url, seconds)


def _seconds(usual: float) -> float:
    """How long to wait for the service."""
    try:
        chosen = float(os.environ.get("MEMORY_HOOK_SECONDS", ""))
    except ValueError:
        chosen = 0
    return chosen if 0 < chosen <= 600 else usual


def _within(seconds_left: "Callable[[], float]", work: "Callable[[], object]") -> bool:
    """Whether the work ended in time. Its errors are logged."""
    done = _thread.allocate_lock()
    done.acquire()

    def guarded() -> None:
        try:
            work()
        except Exception as error:
            _log(str(error) if type(error) is ValueError or isinstance(error, OSError) else type(error).__name__)
        finally:
            done.release()

    _thread.start_new_thread(guarded, ())
    while (left := seconds_left()) > 0:
        if done.acquire(timeout=left):
            return True
    return False


def _log(trouble: str) -> None:
    """For `doctor`. Not on standard error, which agents show to the user or to the model."""
    path = hook_log()
    try:
        os.makedirs(os.path.dirname(os.path.dirname(path)), mode=0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        is_full = os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES
        with open(path, "w" if is_full else "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {trouble}\n")
    except OSError:
        return
