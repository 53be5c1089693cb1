"""Records and facts, laid out for a person."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from memory_service.cli.output import console, note, styled
from memory_service.protocol import jsontext
from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Tier
from memory_service.protocol.memories import OWNER, Memory, Outcome, author_of
from memory_service.protocol.recall import Hit, SearchReply

_TIER_STYLES = {Tier.DURABLE: "green", Tier.WARM: "yellow", Tier.COLD: "blue"}
_LISTED_CHARS = 320


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}Z"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, chars: int = _LISTED_CHARS) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= chars else f"{flat[: chars - 1]}…"


def placement(memory: Memory) -> Text:
    return styled(f"{memory.kind} · {memory.tier}{' · noise' if memory.noise else ''}", _TIER_STYLES[memory.tier])


def show_list(memories: Iterable[Memory]) -> None:
    out = console()
    for memory in memories:
        remarks = [when(memory.occurred_at), memory.project]
        if author := author_of(memory):
            remarks.append(f"by {author}")
        elif memory.user_id not in (None, OWNER):
            remarks.append(f"private to {memory.user_id}")
        if memory.superseded_by:
            remarks.append("superseded")
        if isinstance(memory, Hit) and memory.copies > 1:
            remarks.append(f"{memory.copies:,} copies")
        if memory.outcomes:
            remarks.append(f"{memory.outcomes.successes} success, {memory.outcomes.failures} failure")
        out.print(placement(memory) + styled(f"  {' · '.join(remarks)}  {memory.id}", "dim"), soft_wrap=True)
        text = memory.passage if isinstance(memory, Hit) else memory.content
        out.print(Padding(styled(shortened(text)), (0, 0, 0, 2), expand=False))
        if isinstance(memory, Hit) and memory.explain:
            parts = {name: getattr(memory.explain, name) for name in memory.explain.__struct_fields__}
            shown = ", ".join(f"{name} {value:.2f}" for name, value in parts.items() if value)
            out.print(styled(f"  score {memory.score:.2f}: {shown}", "dim"))
        out.print()


def show_search(reply: SearchReply, project: str | None = None) -> None:
    show_list(reply.results)
    if not reply.results:
        note(f"Nothing matches in {project}. --all-projects looks wider." if project else "Nothing matches.")
    if reply.withheld:
        note(f"Withheld as noise: {counted(reply.withheld, 'record')}. Add --include-noise to see prompts and events.")
    if reply.timings_ms:
        note(", ".join(f"{stage} {milliseconds:.1f} ms" for stage, milliseconds in reply.timings_ms.items()))


def show_fields(fields: dict[str, object]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in fields.items():
        if value not in (None, "", [], {}):
            table.add_row(styled(name), value if isinstance(value, Text) else styled(value))
    console().print(table)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for column in columns:
        table.add_column(styled(column), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else styled("" if cell is None else cell) for cell in row))
    console().print(table)


def show_memory(memory: Memory) -> None:
    console().print(styled(memory.content + "\n"), soft_wrap=True)
    show_fields(
        {
            "id": memory.id,
            "placed": placement(memory) + styled(f", because {memory.placement.reason}"),
            "project": memory.project,
            "tags": ", ".join(memory.tags),
            "written by": f"{memory.agent_id}, for {memory.principal}",
            "session": memory.session_id,
            "source": memory.source,
            "occurred": when(memory.occurred_at),
            "superseded by": memory.superseded_by,
            "fact": memory.fact_key,
            "outcomes": memory.outcomes and f"{memory.outcomes.successes} success, {memory.outcomes.failures} failure",
            "latest": memory.outcomes and _outcome(memory.outcomes.latest[0]),
            "metadata": memory.metadata and jsontext.encode(memory.metadata).decode(),
        }
    )


def _outcome(outcome: Outcome) -> str:
    return f"{outcome.result}: {shortened(outcome.note)}" if outcome.note else outcome.result


def fact_value(fact: Fact) -> str:
    return jsontext.encode(fact.value).decode()


def fact_state(fact: Fact) -> Text:
    state = styled(f"verified by {fact.verification.principal}", "green") if fact.verification else styled("unverified")
    return state + styled(", stale" * fact.stale, "red")


def show_fact(fact: Fact) -> None:
    console().print(styled(fact.key, "bold") + styled(f" = {fact_value(fact)}"), soft_wrap=True)
    show_fields(
        {
            "version": styled(f"{fact.version}, ") + fact_state(fact),
            "project": fact.project,
            "set": f"{when(fact.valid_from)} by {fact.principal}",
            "ended": fact.valid_to and when(fact.valid_to),
            "stale from": fact.stale_after and when(fact.stale_after),
            "verified": "\n".join(
                f"{when(one.at)} by {one.principal}{f': {shortened(one.note)}' if one.note else ''}"
                for one in filter(None, [fact.verification, *fact.earlier_verifications])
            ),
            "note": fact.note,
            "evidence": ", ".join(map(str, fact.evidence)),
        }
    )


def show_more(cursor: str | None, total: int | None = None) -> None:
    if cursor:
        note(f"There {'is more' if total is None else f'are {total:,} in all'}: add --cursor {cursor}")
