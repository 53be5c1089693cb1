"""Describing a folder to the service, which then says what its project is. See `Checkout` in the protocol."""

import os
from _blake2 import blake2b

from memory_service.local.git import (
    LONGEST_NAME,
    checkout_root,
    config_in,
    git_folder,
    is_checkout,
    real_folder,
    text_in,
    upwards,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PROJECT_FILE = ".memory-project"

_ID_FILE = "memory-service-id"
_HOPS = 3  # from a clone to the checkout on this machine that it was made of, and so on


class Checkout:
    """Without marks, the user has chosen the name, and there is nothing to ask the service."""

    def __init__(self, name: str, long_name: str = "", marks: "list[str] | None" = None) -> None:
        self.name, self.long_name = name[-LONGEST_NAME:], long_name[-LONGEST_NAME:]
        self.marks = marks or []
        self.declared: dict[str, str] = {}

    @property
    def is_chosen(self) -> bool:
        return not self.marks

    @property
    def has_git(self) -> bool:
        return any(not mark.startswith("folder:") for mark in self.marks)

    def fields(self) -> dict[str, object]:
        return {"name": self.name, "long_name": self.long_name, "marks": self.marks, **self.declared}


def checkout_of(folder: str | None = None) -> Checkout | None:
    """Of a folder, or of the working folder. The top of the file system is nobody's place of work."""
    if chosen := os.environ.get("MEMORY_PROJECT", "").strip():
        return Checkout(chosen)
    folder = real_folder(folder)
    root = checkout_root(folder)
    if root is None:
        found = Checkout(_last(2, folder), _last(3, folder), [f"folder:{digest(folder)}"])
        return _declaring(found, upwards(folder)) if found.name else None
    common, main = _common_and_main(root)
    if chosen := config_in(text_in(common, "config")).get("memory.project", ""):
        return Checkout(chosen)
    return _declaring(repository_at(root), [*(one for one in upwards(folder) if len(one) >= len(root)), main])


def repository_at(root: str, hops: int = _HOPS) -> Checkout:
    """Whatever a setting says of its project."""
    common, main = _common_and_main(root)
    url = _remote_of(common)
    own = [f"clone:{_id_of(common, url)}"]
    if "\tclone: " not in text_in(common, "logs/HEAD", 1_000).partition("\n")[0]:  # else it came with its folder
        own.append(f"folder:{digest(main)}")
    if not url:
        return Checkout(_last(2, main), _last(3, main), own)
    if _is_on_a_host(url):
        found = checkout_of_remote(url) or Checkout(_last(2, main), _last(3, main))
    else:
        source = os.path.realpath(os.path.join(main, url.removeprefix("file://"))).removesuffix(".git").rstrip(os.sep)
        found = Checkout(_last(2, source), _last(3, source), [f"remote:{digest(source)}"])
        found = repository_at(source, hops - 1) if hops and is_checkout(source) else found
    found.marks = [*(mark for mark in found.marks if not mark.startswith("folder:")), *own]
    return found


def checkout_of_remote(url: str) -> Checkout | None:
    path = project_of_remote(url)
    long_name = f"{_host_of(url)}/{path}"
    return Checkout(path, long_name, [f"remote:{long_name[: 2 * LONGEST_NAME]}"]) if path else None


def repository_name(root: str) -> str:
    """Two repositories that share a project differ in this."""
    return repository_at(root).name


def project_of_remote(url: str) -> str:
    """`owner/name`, without the host, the user or a token, so that every way to clone a repository gives one name."""
    is_web = url.startswith(("http://", "https://"))
    path = url.partition("://")[2].partition("/")[2] if "://" in url else url.partition(":")[2]
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    # Azure DevOps and Bitbucket Server spell the path differently for HTTPS and for SSH.
    parts = [part for part in path.split("/") if part not in ("", "~", "_git")]
    if len(parts) > 2 and parts[0] == ("scm" if is_web else "v3"):
        del parts[0]
    return "/".join(parts).lower()


def digest(text: str | bytes) -> str:
    """By the module behind `hashlib`, which loads OpenSSL."""
    return blake2b(text if isinstance(text, bytes) else text.encode(errors="replace"), digest_size=12).hexdigest()


def _host_of(url: str) -> str:
    """The same for SSH and for HTTPS: without the user, the port, or an alias of the user's own."""
    authority = url.partition("://")[2].partition("/")[0] if "://" in url else url.partition(":")[0]
    host = authority.rpartition("@")[2].partition(":")[0].lower()
    if not url.startswith(("http://", "https://")):
        is_ours = False
        for line in text_in(os.path.expanduser("~/.ssh"), "config").lower().replace("=", " ").splitlines():
            keyword, *values = line.split() or [""]
            is_ours = host in values if keyword in ("host", "match") else is_ours
            if is_ours and keyword == "hostname" and values:
                host = values[0].replace("%h", host)
                break
    first, _, rest = host.partition(".")
    return rest if first in ("ssh", "altssh", "www") and "." in rest else host


def _remote_of(common: str) -> str:
    config = config_in(text_in(common, "config"))
    urls = [url for key, url in config.items() if key.startswith("remote.") and key.endswith(".url")]
    return config.get("remote.origin.url") or next(iter(urls), "")


def _id_of(common: str, url: str) -> str:
    """It is kept among git's files, so that it moves with them and no clone inherits it.

    A copy does, so the file also says where they were. A copy with another remote than its original is new work.
    """
    own, _, place = text_in(common, _ID_FILE).partition("\n")
    if not own:
        _keep_id(common, os.urandom(12).hex(), os.link)  # of two hooks at once, the first one's stands
    elif place != common and not (place and text_in(place, _ID_FILE).startswith(own)):
        _keep_id(common, own, os.replace)
    elif place != common and _remote_of(place) != url:
        _keep_id(common, digest(own + common), os.replace)
    return digest(text_in(common, _ID_FILE).partition("\n")[0] or common)


def _keep_id(common: str, own: str, put: "Callable[[str, str], None]") -> None:
    draft = os.path.join(common, f"{_ID_FILE}.{os.getpid()}")
    try:
        with open(draft, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(f"{own}\n{common}")
        try:
            put(draft, os.path.join(common, _ID_FILE))
        finally:
            os.remove(draft)
    except OSError:
        pass  # where nothing can be written, the path must do


def _common_and_main(root: str) -> tuple[str, str]:
    """The git folder that a repository's worktrees share, and its main checkout."""
    git = git_folder(root)
    common = os.path.normpath(os.path.join(git, text_in(git, "commondir")))
    return common, os.path.dirname(common) if os.path.basename(common).startswith(".") else common.removesuffix(".git")


def _is_on_a_host(url: str) -> bool:
    host, colon, _ = url.partition(":")
    return bool(colon) and host != "file" and "/" not in host and not os.path.splitdrive(url)[0]


def _last(count: int, path: str) -> str:
    """With its parents, or every folder named `api` would want one name."""
    return "/".join(path.replace(os.sep, "/").split("/")[-count:]).strip("/").lower()


def _declaring(checkout: Checkout, folders: list[str]) -> Checkout:
    for folder in folders:
        path = os.path.join(folder, PROJECT_FILE)
        # A cloned repository must not be able to point this at one of the user's own files.
        for line in [] if os.path.islink(path) else text_in(folder, PROJECT_FILE).splitlines():
            if (name := line.strip()) and not name.startswith("#"):
                checkout.declared = {"declared": name[-LONGEST_NAME:], "declared_at": str(os.path.getctime(path))}
                if not checkout.has_git:  # every folder below the file is one place
                    checkout.marks = [f"folder:{digest(folder)}"]
                return checkout
    return checkout
