"""The agents that there are. The commands, the API's description and `doctor` all follow from this list."""

from memory_service.agents.agent import Agent, Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from memory_service.agents.events import Event
    from memory_service.agents.setup import Setup
    from memory_service.agents.transcripts import DatabaseReader, Reader

_PACKAGES = (
    "claude_code",
    "codex",
    "gemini",
    "cursor",
    "copilot",
    "opencode",
)


def _module(name: str) -> "ModuleType":
    return __import__(name, fromlist=["*"])  # importing `importlib` would slow the hook command


_ALL: list[Agent] = [_module(f"{__package__}.{package}").AGENT for package in _PACKAGES]
AGENTS = {agent.name: agent for agent in _ALL}


def agent_named(name: str) -> Agent | None:
    name = name.strip().lower().replace("_", "-")
    return next((agent for agent in _ALL if name in (agent.name, *agent.aliases)), None)


def sender(named: Agent, payload: Payload) -> Agent:
    """The agent that wrote a payload, which need not be the one that its hook was set up for."""
    return next((agent for agent in _ALL if agent.wrote(payload)), named)


def events_of(agent: Agent, payload: Payload) -> "list[Event]":
    return list(_module(f"{agent.__module__}.hooks").events_of(payload))


def reader_of(agent: Agent) -> "Reader":
    return _module(f"{agent.__module__}.transcript")


def database_reader_of(agent: Agent) -> "DatabaseReader":
    return _module(f"{agent.__module__}.transcript")


def setup_of(agent: Agent) -> "Setup":
    setup: Setup = _module(f"{agent.__module__}.settings").SETUP
    return setup
