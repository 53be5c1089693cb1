"""Where the service and its files are, and the key to show it."""

import os
import sys

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7411
KEY_FILE = "api-key"
OWNER_HEADER = "Memory-Owner-Key"

_SWITCH = dict.fromkeys(["on", "true", "yes", "1"], True) | dict.fromkeys(["off", "false", "no", "0"], False)


def home() -> str:
    """`MEMORY_HOME`, or the platform's data folder."""
    chosen = os.environ.get("MEMORY_HOME", "").strip()
    return os.path.abspath(os.path.expanduser(chosen or os.path.join(_data_folder(), "memory-service")))


def spool_folder() -> str:
    return os.path.join(home(), "spool")


def pid_file(port: int) -> str:
    """Of the background service."""
    return os.path.join(home(), f"service-{port}.pid")


def hook_log() -> str:
    return os.path.join(home(), "logs", "hook.log")


def service_url() -> str:
    url = os.environ.get("MEMORY_URL", "").strip().rstrip("/") or f"{DEFAULT_HOST}:{DEFAULT_PORT}"
    return url if "://" in url else f"http://{url}"


def is_local(url: str) -> bool:
    authority = url.partition("://")[2].partition("/")[0]
    host = authority if authority.endswith("]") else authority.rsplit(":", 1)[0]
    return host.lower() in ("localhost", "127.0.0.1", "[::1]")


def api_key(url: str) -> str | None:
    """`MEMORY_API_KEY`, or for a service on this machine the key that is kept in the home for its owner."""
    if key := os.environ.get("MEMORY_API_KEY", "").strip():
        return key
    return saved_key(home()) if is_local(url) else None


def saved_key(folder: str) -> str | None:
    return _key_in(KEY_FILE, folder)


def id_of_key(key: str | None) -> str | None:
    """The part that `keys list` shows, which is no secret."""
    return key[4:16] if key and key.startswith("msk_") and key[16:17] == "_" else None


def owner_key_name(port: int | str) -> str:
    return f"owner-key-{port}"


def owner_headers(url: str) -> dict[str, str]:
    """What shows a service without keys that its owner is calling. It changes whenever the service starts."""
    port = url.partition("://")[2].partition("/")[0].rpartition(":")[2]
    key = _key_in(owner_key_name(port if port.isdecimal() else 80)) if is_local(url) else None
    return {OWNER_HEADER: key} if key and key.isascii() and key.isprintable() else {}


def _key_in(name: str, folder: str = "") -> str | None:
    try:
        with open(os.path.join(folder or home(), name), encoding="utf-8", errors="replace") as file:
            return file.read().strip() or None
    except OSError:
        return None


def switch(name: str, default: bool) -> bool | None:
    """An environment variable that is on or off. `None` if it holds anything else."""
    text = os.environ.get(name, "").strip().lower()
    return _SWITCH.get(text) if text else default


def _data_folder() -> str:
    folders = {"win32": os.environ.get("LOCALAPPDATA") or "~/AppData/Local", "darwin": "~/Library/Application Support"}
    return folders.get(sys.platform) or os.environ.get("XDG_DATA_HOME", "").strip() or "~/.local/share"
