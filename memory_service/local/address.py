"""Where the service and its files are, and the key to show it."""

import os
import sys

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7411
KEY_FILE = "api-key"


def home() -> str:
    """`MEMORY_HOME`, or the platform's data folder."""
    chosen = os.environ.get("MEMORY_HOME", "").strip()
    return os.path.abspath(os.path.expanduser(chosen or os.path.join(_data_folder(), "memory-service")))


def spool_folder() -> str:
    return os.path.join(home(), "spool")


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
    if not is_local(url):
        return None
    try:
        with open(os.path.join(home(), KEY_FILE), encoding="utf-8") as file:
            return file.read().strip() or None
    except OSError:
        return None


def _data_folder() -> str:
    folders = {"win32": os.environ.get("LOCALAPPDATA") or "~/AppData/Local", "darwin": "~/Library/Application Support"}
    return folders.get(sys.platform) or os.environ.get("XDG_DATA_HOME", "").strip() or "~/.local/share"
