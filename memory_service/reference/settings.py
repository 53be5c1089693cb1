"""What each environment variable means. A test fails if the code reads one that is missing here."""

from collections.abc import Iterator

from memory_service.local.address import DEFAULT_HOST, DEFAULT_PORT
from memory_service.reference.markdown import table
from memory_service.settings import Settings

Row = tuple[str, str | float, str]

_SERVICE: list[Row] = [
    (
        "MEMORY_HOME",
        "`~/.local/share/memory-service`, or the platform's data folder",
        "Holds the [embedded database](../database.md), the spool and the logs.",
    ),
    ("MEMORY_DATABASE_URL", "", "An [external PostgreSQL](../database.md#use-an-external-server) to use."),
    ("MEMORY_MODEL", f"`{Settings.model}`", "The [embedding model](../models.md): a Hugging Face name or a folder."),
    ("MEMORY_ENGINE", f"`{Settings.engine}`", "What runs the models: `onnxruntime` or `sentence-transformers`."),
    ("MEMORY_RERANKER", f"`{Settings.reranker}`", "The cross-encoder that reorders results when a search asks for it."),
    ("MEMORY_RERANK_SECONDS", Settings.rerank_seconds, "How long a search waits for the reranker."),
    ("MEMORY_PROMPT_ENTRIES", Settings.prompt_entries, "The most records that a prompt brings an agent; 0 for none."),
    ("MEMORY_PROMPT_CHARS", Settings.prompt_chars, "The most characters that a prompt brings an agent."),
    (
        "MEMORY_KEEP_OUTPUT",
        Settings.keep_output,
        "Keep 2,000 redacted characters of what tools print, but no files. Set it for hooks and `ingest` too.",
    ),
    ("MEMORY_RECALL_LOG", Settings.recall_log, "Log queries for [the audits and indicators](../investigating.md)."),
    ("MEMORY_RATE_LIMIT", Settings.rate_limit, "Requests a second for each key."),
    ("MEMORY_JSON_LOGS", Settings.json_logs, "Log in JSON, with [a line for each request](formats.md#the-log)."),
]
_CALLERS: list[Row] = [
    ("MEMORY_URL", f"`http://{DEFAULT_HOST}:{DEFAULT_PORT}`", "Where the service is."),
    ("MEMORY_API_KEY", "For a local service, the key in `MEMORY_HOME`", "The [key](../access.md) to send."),
    ("MEMORY_PROJECT", "[That of the folder](../projects.md)", "The project of commands and hooks."),
    ("MEMORY_USER_ID", "That of the key", "The [user](../users.md) to act for, with an application's or admin's key."),
    ("MEMORY_RECORD", True, "`off` [keeps a session out](../privacy.md) of the memory."),
    ("MEMORY_AUTOSTART", True, "Whether an agent's session starts a local service that is not running."),
    ("MEMORY_SPOOL_MIB", 512, "The size of [the spool](formats.md#the-spool)."),
    (
        "MEMORY_HOOK_SECONDS",
        "1.5; 2.5 at a session's start, or 6 to start the service; 0.6 at its end",
        "How long a hook waits for the service. Spooling may take a second more.",
    ),
]


def blocks() -> Iterator[str]:
    yield "# Settings\n\nEvery setting is an environment variable. A switch takes `on` or `off`."
    for heading, rows in (("The service", _SERVICE), ("Clients, commands, hooks and the MCP bridge", _CALLERS)):
        yield f"## {heading}"
        yield table(
            ("Variable", "Default", "Meaning"),
            ((f"`{name}`", _shown(default), meaning) for name, default, meaning in rows),
        )


def _shown(default: str | float) -> str:
    if isinstance(default, bool):
        return "`on`" if default else "`off`"
    return default if isinstance(default, str) else f"{default:g}"
