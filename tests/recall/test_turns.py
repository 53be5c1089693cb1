"""However a session's records arrive, each answer ends up with its own turn's prompt and files."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from hypothesis import given, settings
from hypothesis import strategies as st

from memory_service.recall.turns import Part, Step, retied

START = datetime(2026, 3, 1, tzinfo=UTC)


def step(number, part):
    files = (f"f{number % 3}.py",) if part is Part.EDIT else ()
    typed = f"Request number {number}" if part is Part.PROMPT else ""
    return Step(UUID(int=number << 8), START + timedelta(minutes=number), part, files, typed)


def stored(arrivals):
    kept = {}
    for batch in arrivals:
        kept |= {one.id: one for one in batch}
        in_order = sorted(kept.values(), key=lambda one: one.at)
        kept |= {after.id: after for _, after in retied(in_order, {one.id for one in batch})}
    return kept


@settings(max_examples=500)
@given(st.lists(st.sampled_from([Part.PROMPT, Part.EDIT, Part.PLAN, Part.ANSWER]), max_size=10), st.randoms())
def test_the_order_of_arrival_does_not_matter(parts, random):
    steps = [step(number, part) for number, part in enumerate(parts)]
    kept = stored([one] for one in random.sample(steps, len(steps)))
    prompt, files = None, set()
    for one in steps:
        prompt, files = one.id if one.part is Part.PROMPT else prompt, files | set(one.files)
        if one.part in (Part.PLAN, Part.ANSWER):
            assert (kept[one.id].tie.prompt_id, set(kept[one.id].files)) == (prompt, files)
        if one.part is Part.ANSWER:
            files = set()
