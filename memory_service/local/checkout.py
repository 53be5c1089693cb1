"""The project and branch of a folder. Git's files are read directly: running git would double the hook's start-up."""

import os

PROJECT_FILE = ".memory-project"

_LONGEST_NAME = 256
_MOST_BYTES = 1 << 20
_REBASES = ("rebase-merge/head-name", "rebase-apply/head-name")


def current_project(folder: str | None = None) -> str | None:
    """`MEMORY_PROJECT`, else the repository's own setting, else its remote, else its main checkout's folder."""
    if chosen := os.environ.get("MEMORY_PROJECT", "").strip():
        return chosen
    name = _project(_real(folder), hops=3)
    return name[-_LONGEST_NAME:] if name else None


def current_branch(folder: str | None = None) -> str | None:
    """`None` outside a repository and on a detached head, except that a rebase is still on its branch."""
    root = checkout_root(folder)
    if root is None:
        return None
    git = _git_folder(root)
    for file in ("HEAD", *_REBASES):
        reference = _read(git, file).removeprefix("ref:").strip()
        if reference == "refs/heads/.invalid":
            return _branch_in_reftable(root)
        if reference.startswith("refs/heads/"):
            return reference.removeprefix("refs/heads/")[:_LONGEST_NAME]
    return None


def checkout_root(folder: str | None = None) -> str | None:
    """The top of the checkout or worktree that holds the folder."""
    return next((one for one in _upwards(_real(folder)) if _is_checkout(one)), None)


def repository_name(root: str) -> str | None:
    """The project of a checkout if no setting named one. Two repositories that share a project differ in this."""
    return _project(root, hops=3, settings=False)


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


def _project(folder: str, hops: int, settings: bool = True) -> str | None:
    root = checkout_root(folder)
    if root is None:
        return _named_in(_upwards(folder))
    git = _git_folder(root)
    common = os.path.normpath(os.path.join(git, _read(git, "commondir")))
    main = os.path.dirname(common) if os.path.basename(common).startswith(".") else common.removesuffix(".git")
    config = _config(_read(common, "config"))
    inside = [one for one in _upwards(folder) if len(one) >= len(root)]
    if settings and (named := config.get("memory.project") or _named_in([*inside, main])):
        return named
    urls = [url for key, url in config.items() if key.startswith("remote.") and key.endswith(".url")]
    url = config.get("remote.origin.url") or next(iter(urls), "")
    if _is_on_a_host(url):
        return project_of_remote(url) or _last_two(main)
    if not url:
        return _last_two(main)
    source = os.path.realpath(os.path.join(main, url.removeprefix("file://"))).removesuffix(".git").rstrip(os.sep)
    return _project(source, hops - 1, settings) if hops and _is_checkout(source) else _last_two(source)


def _is_on_a_host(url: str) -> bool:
    host, colon, _ = url.partition(":")
    return bool(colon) and host != "file" and "/" not in host and not os.path.splitdrive(url)[0]


def _last_two(path: str) -> str:
    """With its parent, or every folder named `api` would be one project."""
    parent, name = os.path.split(path)
    return f"{os.path.basename(parent)}/{name}".strip("/").lower()


def _named_in(folders: list[str]) -> str | None:
    for folder in folders:
        # A cloned repository must not be able to point this at one of the user's own files.
        if not os.path.islink(os.path.join(folder, PROJECT_FILE)):
            for line in _read(folder, PROJECT_FILE).splitlines():
                if (name := line.strip()) and not name.startswith("#"):
                    return name
    return None


def _config(text: str) -> dict[str, str]:
    """The first value of each key of a git configuration, under names such as `remote.origin.url`."""
    values: dict[str, str] = {}
    section = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            name, _, subsection = header.strip().partition(" ")
            section = ".".join(filter(None, (name.lower(), subsection.strip(' "'))))
        key, equals, value = (part.strip() for part in line.partition("="))
        if equals and not key.startswith(("#", ";")):
            value = value[1:].partition('"')[0] if value.startswith('"') else value.partition("#")[0].partition(";")[0]
            values.setdefault(f"{section}.{key.lower()}", value.strip().replace("\\\\", "\\"))
    return values


def _branch_in_reftable(root: str) -> str | None:
    """That format is binary, so here alone git is asked."""
    import subprocess

    try:
        asked = subprocess.run(["git", "-C", root, "branch", "--show-current"], capture_output=True, timeout=1)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return asked.stdout.decode(errors="replace").strip()[:_LONGEST_NAME] or None


def _is_checkout(folder: str) -> bool:
    return os.path.isfile(os.path.join(_git_folder(folder), "HEAD"))


def _git_folder(root: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names the folder."""
    return os.path.join(root, _read(root, ".git").removeprefix("gitdir:").strip() or ".git")


def _real(folder: str | None) -> str:
    try:
        return os.path.realpath(folder or os.getcwd())
    except (OSError, ValueError):  # the folder was deleted, or is no path
        return os.path.abspath(os.sep)


def _upwards(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _read(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_BYTES)
    except OSError:
        return ""
    # PowerShell's `echo name > file` writes UTF-16.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    return data.decode(encoding, "replace").lstrip("\ufeff").strip()
