"""Where and when recording is off. `paused.jsonl` in the home has a line for each pause and each resumption.

The past is kept, so that a later `ingest` leaves out what the hooks did.
"""

import os
import time

from memory_service.local import quick_json
from memory_service.local.address import home
from memory_service.local.checkout import checkout_of_remote, repository_at
from memory_service.local.git import checkout_root, real_folder, upwards

EVERYTHING, FOLDER, REPOSITORY, SESSION = "everything", "folder", "repository", "session"

Subject = tuple[str, str]
"""One of the above, with a real path, a checkout's mark, a session's id, or nothing."""

_NEVER = float("inf")


class Pauses:
    def __init__(self, folder: str | None = None) -> None:
        self._path = os.path.join(folder or home(), "paused.jsonl")
        self._spans: dict[Subject, list[list[float]]] = {}
        self._labels: dict[Subject, str] = {}
        self._subjects: dict[str, list[Subject]] = {}
        try:
            with open(self._path, "rb") as file:
                for line in file:
                    self._take(quick_json.object_in(line) or {})
        except (FileNotFoundError, NotADirectoryError):
            pass

    def __bool__(self) -> bool:
        return bool(self._spans)

    def current(self) -> dict[Subject, str]:
        """What is paused now, with its name for a person."""
        return {subject: self._labels[subject] for subject, spans in self._spans.items() if spans[-1][1] == _NEVER}

    def cover(self, folders: list[str], session: str = "", at: float | None = None, remote: str = "") -> bool:
        """Whether work in these folders is not to be recorded: because it is paused now, or was at that time."""
        if not self._spans:
            return False
        gone = checkout_of_remote(remote) if remote else None
        subjects = [
            (EVERYTHING, ""),
            (SESSION, session),
            *((REPOSITORY, mark) for mark in (gone.marks if gone else ())),
        ]
        subjects += [subject for folder in folders if folder for subject in self.subjects_of(folder)]
        spans = (span for subject in subjects for span in self._spans.get(subject, ()))
        return any(end == _NEVER or (at is not None and start <= at < end) for start, end in spans)

    def subjects_of(self, folder: str) -> list[Subject]:
        """The folders and the repository that it lies in."""
        if folder not in self._subjects:
            real = real_folder(folder)
            marks = repository_at(root).marks if (root := checkout_root(real)) else []
            self._subjects[folder] = [(FOLDER, one) for one in upwards(real)]
            self._subjects[folder] += [(REPOSITORY, mark) for mark in marks if not mark.startswith("folder:")]
        return self._subjects[folder]

    def set(self, subject: Subject, label: str, *, paused: bool) -> None:
        line = {"what": subject[0], "name": subject[1], "label": label, "paused" if paused else "resumed": time.time()}
        os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
        with open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{quick_json.text_of(line)}\n".encode())
        self._take(dict(line))

    def _take(self, line: dict[str, object]) -> None:
        subject = str(line.get("what")), str(line.get("name"))
        is_paused = subject in self._spans and self._spans[subject][-1][1] == _NEVER
        if "paused" in line and not is_paused:
            self._spans.setdefault(subject, []).append([float(str(line["paused"])), _NEVER])
            self._labels[subject] = str(line.get("label"))
        elif "resumed" in line and is_paused:
            self._spans[subject][-1][1] = float(str(line["resumed"]))
