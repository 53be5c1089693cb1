"""Bringing a project's records in line with its documents. A run that is cut short is finished by the next.

- When a section is edited, or its heading or file is renamed, the new record supersedes the old one, and links
  follow.
- When a section is removed, or a file from a folder that you name, a notice that is noise supersedes its record. By
  that notice the section is known if it returns.
- When the tags of the front matter change, the records' tags follow. Tags that people added stay.
- A record that someone corrected, superseded or deleted stays so until its section is edited.
- A file that is excluded or cannot be read keeps its records.

In a git checkout, a document is known by its repository and its path there, so clones and worktrees agree.
Elsewhere it is known by its absolute path, and a folder that moved is recognised by its unchanged sections. If two
files have one name, the second is shown with its folder or repository.
"""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from uuid import UUID, uuid4

from msgspec import structs

from memory_service.capture import tags
from memory_service.capture.clean import Cleaner
from memory_service.capture.names import project as project_name
from memory_service.client import Client, ServiceError
from memory_service.ingest.job import Item, Job, printable, was_forgotten
from memory_service.ingest.markdown.checkouts import last_commits
from memory_service.ingest.markdown.disk import Disk
from memory_service.ingest.markdown.documents import Document
from memory_service.ingest.markdown.naming import names_of
from memory_service.ingest.markdown.origins import AGENT, FORMAT, Commit, LinkTargets, Origin, Place, Stored
from memory_service.local.checkout import repository_at
from memory_service.local.git import checkout_root
from memory_service.protocol import limits
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Capture, Memory

_COMPARED_CHARS = 2_000  # well within what a list shows of a record


@dataclass(eq=False)
class Wanted:
    """A section as it now reads. `draft` is its record as the service would store it.

    The plan gives it a record that has this text (`kept`), one that it `replaces`, or neither. With `shared`, the
    record belongs to another section of the same text.
    """

    item: Item
    draft: Memory
    origin: Origin
    kept: Stored | None = None
    replaces: Stored | None = None
    shared: bool = False


def latest(stored: Iterable[Stored]) -> list[Stored]:
    """Each section's last record, oldest first. One that a person superseded counts, or it would be stored again."""
    ours: dict[UUID | None, Stored] = {one.memory.id: one for one in stored}
    last = (one for one in ours.values() if one.memory.superseded_by not in ours)
    return sorted(last, key=lambda one: (one.memory.created_at, one.memory.id))


def match(
    wanted: Sequence[Wanted], stored: Sequence[Stored], covered: Callable[[Place], bool], gone: Callable[[Place], bool]
) -> list[Stored]:
    """Gives the sections their records, and returns the records whose sections were removed.

    `covered` says whether this run speaks for a document, and `gone` whether one outside it has ceased to exist.
    """
    moved = _keep(wanted, stored, lambda place: covered(place) or gone(place))
    taken = {one.kept for one in wanted}
    left = [
        one for one in stored if one not in taken and (covered(one.origin.document) or one.origin.document in moved)
    ]
    live, notices = [one for one in left if not one.origin.removed], [one for one in left if one.origin.removed]

    def slot(origin: Origin, _: Memory) -> Hashable:
        place = origin.document
        return place if covered(place) else moved.get(place), origin.headings

    def body(_: Origin, memory: Memory) -> Hashable:
        return memory.content.partition("\n\n")[2][:_COMPARED_CHARS] or object()

    for key in (slot, body):
        live = _replace(wanted, live, key)
    _replace(wanted, notices, slot)
    return [one for one in live if one.memory.superseded_by is None]


def _keep(wanted: Sequence[Wanted], stored: Sequence[Stored], may_take: Callable[[Place], bool]) -> dict[Place, Place]:
    """The same text is the same record. Returns where the documents went that have turned up in another place."""
    current_last = sorted(stored, key=lambda one: one.memory.superseded_by is None)
    by_text = {checksum: one for one in current_last for checksum in (one.checksum, one.memory.checksum)}
    moved: dict[Place, Place] = {}
    owned: set[str] = set()

    def is_at_home(one: Wanted) -> bool:
        return (record := by_text.get(one.draft.checksum)) is not None and record.origin.document == one.origin.document

    for one in sorted(wanted, key=lambda one: not is_at_home(one)):
        one.kept = by_text.get(one.draft.checksum)
        one.shared = one.draft.checksum in owned or bool(one.kept and not may_take(one.kept.origin.document))
        owned.add(one.draft.checksum)
        if one.kept and not one.shared and not is_at_home(one):
            moved[one.kept.origin.document] = one.origin.document
    return moved


def _replace(wanted: Sequence[Wanted], left: list[Stored], key: Callable[[Origin, Memory], Hashable]) -> list[Stored]:
    """Pairs new texts with old records of the same key, in order. Returns the records that are still left."""
    waiting: defaultdict[Hashable, list[Stored]] = defaultdict(list)
    for record in sorted(left, key=lambda one: one.memory.superseded_by is not None):
        waiting[key(record.origin, record.memory)].append(record)
    for one in wanted:
        if not (one.kept or one.shared or one.replaces) and (records := waiting.get(key(one.origin, one.draft))):
            one.replaces = records.pop(0)
    return [record for records in waiting.values() for record in records]


_CALLS_AT_ONCE = 4


@dataclass
class Current:
    """A current section: its record, and the origin and tags that the record should end up with."""

    memory: Memory
    origin: Origin
    tags: list[str]
    shared: bool = False


def sync(job: Job, documents: Sequence[Document], folders: Sequence[Path]) -> None:
    """A document that was under one of the folders, and is no longer on disk, counts as emptied."""
    everything = list(filter(None, map(Stored.of, job.stored(job.project, agent_id=AGENT))))
    _follow_renames(job, documents, everything)
    stored, disk = latest(everything), Disk(job, documents, folders, last_commits(everything))
    names = names_of([document.place for document in documents], stored, disk.has_moved)
    wanted: list[Wanted] = []
    read: set[Place] = set()
    for document in job.tracked("Comparing", documents):
        if all(sections := list(_wanted(job, document, names[document.place], disk.head_of(document.place)))):
            read.add(document.place)
        wanted += filter(None, sections)
    _tell_of_left_out(job, disk, everything)
    _tell_of_older(job, disk, wanted, stored)
    wanted = [one for one in wanted if not disk.is_older(one.origin.document)]

    def covered(place: Place) -> bool:
        return (place in read or disk.is_removed(place)) and not disk.is_older(place)

    removed = match(wanted, stored, covered, disk.has_moved)
    if wanted or removed:
        job.report.saw(job.project)
    current = _store(job, wanted, {document.place: document for document in documents})
    _retire(job, removed, disk)
    touched = {*removed, *(one.replaces for one in wanted), *(one.kept for one in wanted if not one.shared)}
    others = [one for one in stored if one not in touched and not one.origin.removed]
    _link(job, current + [Current(one.memory, one.origin, one.memory.tags) for one in others])


def _follow_renames(job: Job, documents: Sequence[Document], stored: Sequence[Stored]) -> None:
    """A repository that has moved, or has a new remote, still holds the same documents."""
    files = {document.place.repository: document.file for document in documents}
    for name, file in files.items():
        root = name and checkout_root(os.path.realpath(file))
        earlier = job.resolved(repository_at(root)).names if root else []
        for one in stored:
            place = one.origin.document
            if place.repository and place.repository not in files and project_name(place.repository) in earlier:
                one.origin = structs.replace(one.origin, document=Place(name, place.path))


def _tell_of_left_out(job: Job, disk: Disk, stored: Sequence[Stored]) -> None:
    for place in dict.fromkeys(one.origin.document for one in stored):
        if file := disk.left_out(place):
            command = shlex.join(["memory-service", "forget", "--path", printable(file), "--project", job.project])
            job.report.warn(file, None, f"It is left out now, but has records; `{command}` deletes them.")


def _tell_of_older(job: Job, disk: Disk, wanted: Sequence[Wanted], stored: Sequence[Stored]) -> None:
    here = {(one.origin.document, one.draft.checksum) for one in wanted}
    there = {(one.origin.document, one.checksum) for one in stored if not one.origin.removed}
    job.report.unchanged += sum(disk.is_older(place) for place, _ in here & there)
    why = "Its records come from a newer commit than this checkout's, so they stay; --allow-older overrides that."
    for file in sorted(filter(None, {disk.file_of(place) for place, _ in here ^ there if disk.is_older(place)})):
        job.report.skip(file, why)


def _wanted(job: Job, document: Document, name: str, commit: Commit | None) -> Iterator[Wanted | None]:
    """`None` stands for a section that the service would refuse."""
    own_tags = [tag for tag in tags.read(document.tags, Cleaner()) if not tags.is_canonical(tag)]
    for number, section in enumerate(document.sections):
        origin = Origin(
            format=FORMAT,
            document=document.place,
            name="" if name == document.place.name else name,
            commit=commit,
            headings=section.headings,
            opens=number == 0,
            aliases=document.aliases if number == 0 else [],
            anchors=section.anchors,
            tags=own_tags,
            links=section.links,
        )
        capture = Capture(
            content=document.content(section, name),
            thought_type=document.thought_type(section),
            source=name[-limits.NAME_CHARS :],
            project=job.project,
            tags=[*own_tags, *job.tags],
            agent_id=AGENT,
            metadata=origin.as_metadata(),
            occurred_at=document.date or document.modified,
        )
        item = Item(capture, document.file, section.line)
        draft = job.drafted(item)
        yield Wanted(item, draft.memory, origin) if draft else None


def _store(job: Job, wanted: Sequence[Wanted], documents: dict[Place, Document]) -> list[Current]:
    new = [one for one in wanted if not one.kept and not one.shared]
    records = {one.draft.checksum: one.kept.memory for one in wanted if one.kept}
    items = [_superseding(one, documents[one.origin.document]) for one in new]
    for one, memory in zip(new, _captured(job, "Storing", items, [one.draft for one in new]), strict=True):
        if memory:
            records[one.draft.checksum] = memory
            is_edit = one.replaces is not None and not one.replaces.origin.removed
            job.report.updated += is_edit
            job.report.added += not is_edit
    current = []
    for one in wanted:
        if (memory := records.get(one.draft.checksum)) is None:
            continue
        before = one.kept.origin if one.kept else one.origin
        # Tags that a person gave the record stay.
        all_tags = memory.tags if one.shared else sorted({*memory.tags} - {*before.tags} | {*one.draft.tags})
        # One section of a document follows the commit, or each commit would have every record rewritten.
        commit = one.origin.commit if one.origin.opens else before.commit
        corrected = before.corrected if before.corrected == one.draft.checksum else ""  # else the file has followed it
        origin = structs.replace(one.origin, linked=before.linked, commit=commit, corrected=corrected)
        current.append(Current(memory, origin, all_tags, one.shared))
        if one.kept or one.shared:
            job.report.updated += all_tags != memory.tags
            job.report.unchanged += all_tags == memory.tags
    return current


def _superseding(wanted: Wanted, document: Document) -> Item:
    """An edit happened when the file changed, whatever date the document still gives."""
    if wanted.replaces is None:
        return wanted.item
    old = wanted.replaces.memory
    capture = structs.replace(
        wanted.item.capture, occurred_at=document.modified, supersedes=None if old.superseded_by else old.id
    )
    return wanted.item._replace(capture=capture)


def _retire(job: Job, removed: Sequence[Stored], disk: Disk) -> None:
    """A removed section is superseded by a notice that is noise, so neither shows in ordinary recall."""
    items = []
    for one in removed:
        place, headings = one.origin.document, one.origin.headings
        origin = Origin(format=FORMAT, document=place, commit=disk.head_of(place), headings=headings, removed=True)
        notice = Capture(
            content="Section removed: " + one.memory.content.partition("\n")[0],
            thought_type="event",
            source=one.memory.source,
            project=job.project,
            agent_id=AGENT,
            metadata=origin.as_metadata(),
            supersedes=one.memory.id,
        )
        items.append(Item(notice, Path(origin.document.path), None))
    job.report.removed += sum(map(bool, _captured(job, "Retiring", items, [one.memory for one in removed])))


def _captured(job: Job, stage: str, items: Sequence[Item], stand_ins: Sequence[Memory]) -> Iterator[Memory | None]:
    """Each item's record, or `None` if it was refused. A dry run gives the stand-ins."""
    if job.writer is None:
        yield from (structs.replace(memory, id=uuid4()) for memory in stand_ins)
        return
    for item, result in zip(items, job.send(job.writer, stage, items), strict=True):
        if result.error and not was_forgotten(result):
            job.report.error(item.file, item.line, result.error.detail)
        yield result.memory or None


def _link(job: Job, current: Sequence[Current]) -> None:
    """Documents outside this run take part too: their links follow an edited section to its new record."""
    link_targets = LinkTargets((one.origin, one.memory.superseded_by or one.memory.id) for one in current)
    work = [(one, *_links_due(one, link_targets)) for one in current if not one.shared]
    job.report.links += sum(len(targets) for _, targets, _ in work)
    if job.writer is None:
        return
    pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
    try:
        calls = [(one, pool.submit(_write_links, job.writer, one, targets, digest)) for one, targets, digest in work]
        for one, call in job.tracked("Linking", calls):
            if refusal := call.result():
                job.report.error(Path(one.origin.document.path), None, refusal.detail)
    finally:
        pool.shutdown(cancel_futures=True)


def _links_due(section: Current, link_targets: LinkTargets) -> tuple[list[UUID], str]:
    """The records to link to, unless that was done, and their digest."""
    targets = sorted(link_targets.targets(section.origin) - {section.memory.id})
    digest = sha256(b"".join(target.bytes for target in targets)).hexdigest()[:16] if targets else ""
    return targets if digest != section.origin.linked else [], digest


def _write_links(client: Client, section: Current, targets: list[UUID], digest: str) -> ServiceError | None:
    """The digest is written last, so it vouches for links that exist. Returns a refusal that is this section's own."""
    memory = section.memory
    metadata = memory.metadata | structs.replace(section.origin, linked=digest).as_metadata()
    try:
        for target in targets:
            client.link(from_id=memory.id, to_id=target, relation=Relation.RELATES_TO)
        if (metadata, section.tags) != (memory.metadata, memory.tags):
            client.correct(id=memory.id, metadata=metadata, tags=section.tags)
    except ServiceError as refusal:
        if refusal.status not in (404, 409, 413, 422):
            raise
        return refusal
    return None
