"""Projects: listing, renaming and merging them, and finding the one that a checkout belongs to."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol.base import Name, Notice, Operation, Request, Role, Time
from memory_service.protocol.health import Nothing

Mark = Annotated[str, Meta(pattern=r"^(remote|clone|folder):[^\x00]+$", max_length=600)]


class Checkout(Request):
    """A git checkout, or a folder without git, as its own machine describes it.

    `marks` identify it, the weightiest first. `long_name` is for when `name` belongs to another. `declared` is the name
    in its `.memory-project` file, which was written at `declared_at`.
    """

    name: Name
    long_name: Name
    marks: Annotated[list[Mark], Meta(min_length=1, max_length=8)]
    declared: Name | None = None
    declared_at: Time | None = None


class ResolveProject(Request):
    """With `claim` and a writer's key, the answer is kept. `allow` agrees to the project that the checkout declares."""

    checkout: Checkout
    claim: bool = False
    allow: bool = False


class Resolved(Struct, kw_only=True):
    """Without `claim`, `is_empty` says that it holds no records. `names` are those that the checkout has gone by.

    `not_allowed` is a project that it declares, and that is another's.
    """

    project: str
    is_empty: bool = False
    names: list[str] = []
    not_allowed: str | None = None


class Project(Struct, kw_only=True):
    """`records` counts noise and superseded ones too. `remotes` are those of its repositories."""

    name: str
    records: int
    last_at: datetime
    remotes: list[str]


class ProjectList(Struct):
    """The projects that hold records, by name."""

    results: list[Project]


class MoveProject(Request):
    """All of `project` goes to the name `to`.

    It happens whole or not at all. Checkouts follow, and records keep their ids. Keys that are limited to the
    project follow a rename, but not a merge, where they would gain the other project's records. If both projects
    have a fact under one key, the one that moves becomes `KEY@PROJECT`.
    """

    project: Name
    to: Name


class Moved(Struct, kw_only=True):
    """The project that now holds the `records`."""

    project: str
    records: int
    warnings: list[Notice]


LIST_PROJECTS = Operation("projects", "GET", "/v1/projects", Nothing, ProjectList, Role.READER, "List the projects")
RESOLVE_PROJECT = Operation(
    "resolve_project",
    "POST",
    "/v1/projects/resolve",
    ResolveProject,
    Resolved,
    Role.READER,
    "Find a checkout's project",
)
RENAME_PROJECT = Operation(
    "rename_project", "POST", "/v1/projects/rename", MoveProject, Moved, Role.ADMIN, "Give a project an unused name"
)
MERGE_PROJECT = Operation(
    "merge_project", "POST", "/v1/projects/merge", MoveProject, Moved, Role.ADMIN, "Move a project into another"
)
