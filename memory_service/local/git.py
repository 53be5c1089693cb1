"""What git's files say of a folder. They are read directly: running git would double the hook's start-up."""

import os

LONGEST_NAME = 256

_MOST_BYTES = 1 << 20
_REBASES = ("rebase-merge/head-name", "rebase-apply/head-name")


def current_branch(folder: str | None = None) -> str | None:
    """`None` outside a repository and on a detached head, except that a rebase is still on its branch."""
    root = checkout_root(folder)
    if root is None:
        return None
    git = git_folder(root)
    for file in ("HEAD", *_REBASES):
        reference = text_in(git, file).removeprefix("ref:").strip()
        if reference == "refs/heads/.invalid":
            return _branch_in_reftable(root)
        if reference.startswith("refs/heads/"):
            return reference.removeprefix("refs/heads/")[:LONGEST_NAME]
    return None


def checkout_root(folder: str | None = None) -> str | None:
    """The top of the checkout or worktree that holds the folder."""
    return next((one for one in upwards(real_folder(folder)) if is_checkout(one)), None)


def root_as_spelled(folder: str) -> str | None:
    """The same without following symbolic links, so that the paths which an agent names are seen to lie within it."""
    return next((one for one in upwards(os.path.abspath(folder)) if is_checkout(one)), None)


def config_in(text: str) -> dict[str, str]:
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
    return asked.stdout.decode(errors="replace").strip()[:LONGEST_NAME] or None


def is_checkout(folder: str) -> bool:
    return os.path.isfile(os.path.join(git_folder(folder), "HEAD"))


def git_folder(root: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names the folder."""
    return os.path.join(root, text_in(root, ".git").removeprefix("gitdir:").strip() or ".git")


def real_folder(folder: str | None) -> str:
    try:
        return os.path.realpath(folder or os.getcwd())
    except (OSError, ValueError):  # the folder was deleted, or is no path
        return os.path.abspath(os.sep)


def upwards(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def text_in(folder: str, name: str, most_bytes: int = _MOST_BYTES) -> str:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(most_bytes)
    except OSError:
        return ""
    # PowerShell's `echo name > file` writes UTF-16.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    return data.decode(encoding, "replace").lstrip("\ufeff").strip()
