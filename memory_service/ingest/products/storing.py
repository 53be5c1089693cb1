"""Storing another product's records, less those that an earlier run has stored.

- From mem0 comes each memory, with its user, agent, run, metadata, categories and expiry. Its project is its
  `app_id`, and its id is kept as `metadata.moved.id`.
- From claude-mem come observations, summaries and prompts, in their sessions and projects. A worktree goes to its
  repository.
- From mcp-memory-service comes each memory that is not deleted, with its type, tags and metadata. Its project is its
  `proj:` or `project:` tag, the one that its hooks noted, or its store. Earlier versions stay superseded.
- From the reference MCP memory server comes each observation, under its entity's name, and each relation as a
  sentence. Its file has no times.

A memory that was changed in mem0, or given a new version in mcp-memory-service, supersedes its old text. An older
file undoes nothing. The readers were tried on what mem0 2.2.1, claude-mem 13.25.3, mcp-memory-service 12.4.0 and
the MCP memory server 2026.8.31 stored. The fields of mem0's hosted platform follow its documentation.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.client import Client, ServiceError
from memory_service.ingest.job import Item, Job, draft_of, was_forgotten
from memory_service.ingest.products.reader import Brought, Product
from memory_service.ingest.transcripts import Found, Recogniser
from memory_service.protocol import jsontext, limits
from memory_service.protocol.hooks import NOTHING_NEW
from memory_service.protocol.kinds import Kind
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Capture, Memory
from memory_service.protocol.reading import read

_MOST_TAGS = limits.TAGS // 2
_METADATA_BYTES = limits.METADATA_BYTES - limits.KIB


class Place(NamedTuple):
    """Where an entry was read. `number` is its position in a list that has no lines of its own."""

    file: Path
    line: int | None
    number: int | None = None

    def remark(self, message: str) -> tuple[Path, int | None, str]:
        return self.file, self.line, f"Entry {self.number}: {message}" if self.number else message


@dataclass
class _Record:
    brought: Brought
    place: Place
    capture: Capture
    draft: Memory
    stored: Memory | None = None

    @property
    def item(self) -> Item:
        """By its key the service knows a record that has since expired, been pruned or been deleted."""
        said = jsontext.encode([self.draft.source, _likeness(self.draft), self.capture.supersedes])
        keyed = structs.replace(self.capture, idempotency_key=f"moved:{sha256(said).hexdigest()}")
        return Item(keyed, self.place.file, self.place.line)


def store(job: Job, product: Product, entries: Iterable[tuple[Place, object]]) -> None:
    records = _latest(_records(job, product, entries))
    new = [one for group in _by_owner(job, records) for one in _new_among(job, product, *group)]
    new = sorted(_not_recorded(job, new), key=lambda one: one.draft.occurred_at)
    if job.writer:
        _send(job, job.writer, new)
        _link_versions(job, job.writer, records)
    else:
        job.report.updated += sum(bool(one.capture.supersedes) for one in new)
        job.report.added += sum(not one.capture.supersedes for one in new)


def _records(job: Job, product: Product, entries: Iterable[tuple[Place, object]]) -> Iterator[_Record]:
    known = [one.name for one in job.client.projects().results] if job.client else []
    project_for = cache(partial(_project_for, job, known))
    for place, entry in entries:
        try:
            if not isinstance(entry, dict):
                raise ServiceError(422, "invalid", "This is not a JSON object.")
            for brought in product.records_of(entry):
                project = project_for(brought.fields.get("project"))
                capture = _capture(job, product, brought, place, project)
                time = capture.occurred_at.timestamp() if capture.occurred_at else None
                if product.source.startswith("hook:") and job.pauses.cover([], capture.session_id or "", time):
                    job.report.skip(place.file, place.remark("Recording was paused for it.")[2])
                    continue
                draft = draft_of(capture).memory
                job.report.saw(project)
                yield _Record(brought, place, capture, draft)
        except ServiceError as refusal:
            job.report.error(*place.remark(refusal.detail))


def _project_for(job: Job, known: Sequence[str], given: str | None) -> str:
    """Other products name a project by its folder: `shop` is our `north/shop`, unless that could be another."""
    if job.project_chosen or not names.trimmed(given):
        return job.project
    name = names.project(given)
    alike = {one for one in (*known, job.project) if one.rpartition("/")[2] == name}
    return alike.pop() if len(alike) == 1 else name


def _capture(job: Job, product: Product, brought: Brought, place: Place, project: str) -> Capture:
    fields: dict[str, Any] = {name: value for name, value in brought.fields.items() if value or name == "content"}
    tags, metadata = list(dict.fromkeys(filter(None, fields.get("tags", ())))), fields.get("metadata", {})
    if len(tags) > _MOST_TAGS:
        job.report.warn(*place.remark(f"Only the first {_MOST_TAGS} of its tags are kept."))
    try:
        Cleaner().json("metadata", metadata, _METADATA_BYTES)
    except ServiceError:
        job.report.warn(*place.remark("Its metadata is too large or too deeply nested, and is left out."))
        metadata = {}
    own = {
        "project": project,
        "source": product.source,
        "tags": [*tags[:_MOST_TAGS], *job.tags],
        "metadata": metadata | {"moved": {"from": product.source} | ({"id": brought.id} if brought.id else {})},
        "shared": job.shared and not brought.is_private and "user_id" not in fields,
    }
    return read(Capture, fields | own)


def _latest(records: Iterable[_Record]) -> list[_Record]:
    """One version of each id, and no earlier version whose successor is gone: the product shows that no more."""
    by_id = {one.brought.id or id(one): one for one in sorted(records, key=lambda one: one.draft.occurred_at)}
    successors = {one.brought.version: one.brought.successor for one in by_id.values()}

    def leads_somewhere(successor: str | None) -> bool:
        seen = set()
        while successor and successor in successors and successor not in seen:
            seen.add(successor)
            successor = successors[successor]
        return successor is None

    return [one for one in by_id.values() if leads_somewhere(one.brought.successor)]


def _by_owner(job: Job, records: Iterable[_Record]) -> Iterator[tuple[str | None, str | None, list[_Record]]]:
    """A record whose project the product named is looked for in all of them, as that may have been renamed since."""
    groups: defaultdict[tuple[str | None, str | None], list[_Record]] = defaultdict(list)
    for one in records:
        is_named = one.brought.fields.get("project") and not job.project_chosen
        groups[None if is_named else one.draft.project, one.capture.user_id].append(one)
    return ((project, user, group) for (project, user), group in groups.items())


def _new_among(
    job: Job, product: Product, project: str | None, user: str | None, records: Sequence[_Record]
) -> Iterator[_Record]:
    try:
        stored = list(job.stored(project, user_id=user, metadata={"moved.from": product.source}))
    except ServiceError as refusal:
        if refusal.status not in (403, 422):
            raise
        job.report.error(
            *records[0].place.remark(f"{refusal.detail} So {len(records):,} of its records were left out.")
        )
        return
    stored = [one for one in reversed(stored) if one.user_id or not user]
    by_id = {one.metadata["moved"].get("id"): one for one in stored}
    by_text: dict[Hashable, Memory | None] = {_likeness(one): one for one in stored}
    for one in records:
        if one.brought.id and (before := by_id.get(one.brought.id)):
            is_new = before.checksum != one.draft.checksum and before.occurred_at < one.draft.occurred_at
            is_new = is_new and not before.superseded_by  # what someone did here stands
            one.capture = structs.replace(one.capture, project=before.project, supersedes=before.id)
        else:
            is_new = _likeness(one.draft) not in by_text
            one.stored = by_text.setdefault(_likeness(one.draft), None)
        if is_new:
            yield one
        else:
            job.report.unchanged += 1


def _likeness(memory: Memory) -> Hashable:
    time = None if memory.kind is Kind.DURABLE_MEMORY else memory.occurred_at
    return memory.checksum, memory.session_id, memory.agent_id, time


def _not_recorded(job: Job, records: Sequence[_Record]) -> list[_Record]:
    """Our hooks, or the agent's transcript, may have given a prompt already."""
    found = [(one, Found(one.item, one.draft, "", time_is_rough=False)) for one in records]
    prompts = [prompt for one, prompt in found if one.draft.thought_type == "prompt"]
    known = {*map(id, prompts)} - {*map(id, Recogniser(job).new_among(prompts))}
    job.report.unchanged += len(known)
    return [one for one, prompt in found if id(prompt) not in known]


def _send(job: Job, client: Client, records: Sequence[_Record]) -> None:
    for one, result in zip(records, job.send(client, "Storing", [one.item for one in records]), strict=True):
        one.stored = result.memory or None
        if result.error and result.error.code not in NOTHING_NEW:
            job.report.error(*one.place.remark(result.error.detail))
        elif result.status == "stored":
            job.report.updated += bool(one.capture.supersedes)
            job.report.added += not one.capture.supersedes
        elif result.error and result.error.code == "idempotency_key_gone":
            job.report.forgotten += 1
        elif not was_forgotten(result):
            job.report.unchanged += 1


def _link_versions(job: Job, client: Client, records: Sequence[_Record]) -> None:
    stored = {one.brought.version: one.stored for one in records if one.brought.version}
    for one in records:
        older, newer = one.stored, stored.get(one.brought.successor or "")
        if older and newer and older.id != newer.id and not older.superseded_by:
            try:
                client.link(newer.id, older.id, Relation.SUPERSEDES)
            except ServiceError as refusal:
                job.report.warn(*one.place.remark(f"It stays current beside its later version: {refusal.detail}"))
