"""Bringing a project's records in line with its documents. A run that is cut short is finished by the next."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from uuid import UUID, uuid4

from msgspec import structs

from memory_service.capture import tags
from memory_service.capture.clean import Cleaner
from memory_service.client import Client, ServiceError
from memory_service.ingest.job import Item, Job
from memory_service.ingest.markdown import plan
from memory_service.ingest.markdown.documents import Document
from memory_service.ingest.markdown.links import Atlas
from memory_service.ingest.markdown.origins import AGENT, FORMAT, Origin, Stored
from memory_service.ingest.markdown.places import Place, is_gone
from memory_service.ingest.markdown.plan import Wanted
from memory_service.protocol import limits
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Capture, Memory

_CALLS_AT_ONCE = 4


@dataclass
class Standing:
    """A current section: its record, and the origin and tags that the record should end up with."""

    memory: Memory
    origin: Origin
    tags: list[str]
    shared: bool = False


def sync(job: Job, documents: Sequence[Document], folders: Sequence[Path]) -> None:
    """A document that was under one of the folders, and is no longer on disk, counts as emptied."""
    stored = plan.latest(filter(None, map(Stored.of, job.stored(job.project, agent_id=AGENT))))
    wanted: list[Wanted] = []
    read: set[Place] = set()
    for document in job.tracked("Comparing", documents):
        if all(sections := list(_wanted(job, document))):
            read.add(document.place)
        wanted += filter(None, sections)
    roots = [(folder, Place.of(folder)) for folder in folders]

    @cache
    def covered(place: Place) -> bool:
        return place in read or any(is_gone(file) for root in roots if (file := place.file_in(*root)))

    removed = plan.match(
        wanted, stored, covered, cache(lambda place: not place.repository and is_gone(Path(place.path)))
    )
    if wanted or removed:
        job.report.saw(job.project)
    standing = _store(job, wanted, {document.place: document for document in documents})
    _retire(job, removed)
    touched = {*removed, *(one.replaces for one in wanted), *(one.kept for one in wanted if not one.shared)}
    others = [one for one in stored if one not in touched and not one.origin.removed]
    _link(job, standing + [Standing(one.memory, one.origin, one.memory.tags) for one in others])


def _wanted(job: Job, document: Document) -> Iterator[Wanted | None]:
    """`None` stands for a section that the service would refuse."""
    own_tags = [tag for tag in tags.read(document.tags, Cleaner()) if not tags.is_canonical(tag)]
    for number, section in enumerate(document.sections):
        origin = Origin(
            format=FORMAT,
            document=document.place,
            headings=section.headings,
            opens=number == 0,
            aliases=document.aliases if number == 0 else [],
            anchors=section.anchors,
            tags=own_tags,
            links=section.links,
        )
        capture = Capture(
            content=document.content(section),
            thought_type=document.thought_type(section),
            source=document.place.name[-limits.NAME_CHARS :],
            project=job.project,
            tags=[*own_tags, *job.tags],
            agent_id=AGENT,
            metadata=origin.as_metadata(),
            occurred_at=document.date or document.modified,
        )
        item = Item(capture, document.file, section.line)
        draft = job.drafted(item)
        yield Wanted(item, draft.memory, origin) if draft else None


def _store(job: Job, wanted: Sequence[Wanted], documents: dict[Place, Document]) -> list[Standing]:
    new = [one for one in wanted if not one.kept and not one.shared]
    records = {one.draft.checksum: one.kept.memory for one in wanted if one.kept}
    items = [_superseding(one, documents[one.origin.document]) for one in new]
    for one, memory in zip(new, _captured(job, "Storing", items, [one.draft for one in new]), strict=True):
        if memory:
            records[one.draft.checksum] = memory
            is_edit = one.replaces is not None and not one.replaces.origin.removed
            job.report.updated += is_edit
            job.report.added += not is_edit
    standing = []
    for one in wanted:
        if (memory := records.get(one.draft.checksum)) is None:
            continue
        before = one.kept.origin if one.kept else one.origin
        # Tags that a person gave the record stay.
        all_tags = memory.tags if one.shared else sorted({*memory.tags} - {*before.tags} | {*one.draft.tags})
        standing.append(Standing(memory, structs.replace(one.origin, linked=before.linked), all_tags, one.shared))
        if one.kept or one.shared:
            job.report.updated += all_tags != memory.tags
            job.report.unchanged += all_tags == memory.tags
    return standing


def _superseding(wanted: Wanted, document: Document) -> Item:
    """An edit happened when the file changed, whatever date the document still gives."""
    if wanted.replaces is None:
        return wanted.item
    old = wanted.replaces.memory
    capture = structs.replace(
        wanted.item.capture, occurred_at=document.modified, supersedes=None if old.superseded_by else old.id
    )
    return wanted.item._replace(capture=capture)


def _retire(job: Job, removed: Sequence[Stored]) -> None:
    """A removed section is superseded by a notice that is noise, so neither shows in ordinary recall."""
    items = []
    for one in removed:
        origin = Origin(format=FORMAT, document=one.origin.document, headings=one.origin.headings, removed=True)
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
        if result.error:
            job.report.error(item.file, item.line, result.error.detail)
        yield result.memory or None


def _link(job: Job, standing: Sequence[Standing]) -> None:
    """Documents outside this run take part too: their links follow an edited section to its new record."""
    atlas = Atlas((one.origin, one.memory.superseded_by or one.memory.id) for one in standing)
    work = [(one, *_links_due(one, atlas)) for one in standing if not one.shared]
    job.report.links += sum(len(targets) for _, targets, _ in work)
    if job.writer is None:
        return
    pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
    try:
        calls = [(one, pool.submit(_settle, job.writer, one, targets, digest)) for one, targets, digest in work]
        for one, call in job.tracked("Linking", calls):
            if refusal := call.result():
                job.report.error(Path(one.origin.document.path), None, refusal.detail)
    finally:
        pool.shutdown(cancel_futures=True)


def _links_due(section: Standing, atlas: Atlas) -> tuple[list[UUID], str]:
    """The records to link to, unless that was done, and their digest."""
    targets = sorted(atlas.targets(section.origin) - {section.memory.id})
    digest = sha256(b"".join(target.bytes for target in targets)).hexdigest()[:16] if targets else ""
    return targets if digest != section.origin.linked else [], digest


def _settle(client: Client, section: Standing, targets: list[UUID], digest: str) -> ServiceError | None:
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
