"""What happens in a session, in the same terms for every agent, and for hooks as for transcripts.

Texts are as the agent gave them, less its own framing. `records` redacts and cuts them.
"""

from dataclasses import dataclass, field

from memory_service.agents.agent import Payload


@dataclass(frozen=True)
class Prompt:
    """What came as the user's turn. It may still hold an editor's wrappers."""

    text: str
    is_aside: bool = False  # said while the agent worked on another, which its answer is still to


@dataclass(frozen=True)
class Answer:
    """What the agent said last in a turn."""

    text: str


@dataclass(frozen=True)
class Report:
    """A sub-agent's last words. They are no report if the session has had an `Other` with a mark in `unless`."""

    text: str
    unless: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """One that the user approved."""

    text: str


@dataclass(frozen=True)
class Choice:
    """The agent's questions, each with the user's answer."""

    call_id: str
    answers: list[tuple[str, str]]


@dataclass(frozen=True)
class Compaction:
    summary: str


@dataclass(frozen=True)
class ToolCall:
    """`failed` is `None` where the agent does not say. A call that was cut short or still runs is not `finished`."""

    call_id: str
    name: str
    input: Payload
    output: str = ""
    command: str = ""  # of a shell, as it was given, with its here-documents
    folder: str = ""  # where it started, if that is not the session's folder
    exit_code: int | None = None
    failed: bool | None = None
    finished: bool = True
    abandoned: bool = False  # it ran without finishing, and no word of its end is to come
    task_id: str = ""  # of the background task in which it goes on, or went on
    changes: list[str] = field(default_factory=list)  # the files that it writes, unless it fails


@dataclass(frozen=True)
class TaskEnded:
    """The end of a background task. `output` is `None` where only a notice came; `call` is the one that asked."""

    task_id: str
    summary: str = ""
    output: str | None = None
    exit_code: int | None = None
    failed: bool | None = None
    call: ToolCall | None = None


@dataclass(frozen=True)
class Other:
    """Anything else, with the payload's fields. `mark` is for `Report.unless`."""

    fields: Payload
    mark: str = ""


Event = Prompt | Answer | Report | Plan | Choice | Compaction | ToolCall | TaskEnded | Other


@dataclass(frozen=True)
class Occasion:
    """Where and when events happened. `name` is the hook event that tells of them, or would have."""

    agent: str
    name: str
    session: str
    identity: str = ""  # the same each time that the events are read or sent
    time: str | float | None = None
    folder: str = ""
    root: str = ""  # the top of the folder's checkout, if that is known
    project: str | None = None
    branch: str | None = None
    route: str = "hook"
    keep_output: bool = False  # of every tool, and not only what tells how it ended
