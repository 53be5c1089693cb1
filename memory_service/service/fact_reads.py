"""Looking facts up. No model is involved."""

from difflib import get_close_matches

from memory_service.capture.clean import repair
from memory_service.capture.facts import key_of
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.facts import (
    FACT_HISTORY,
    GET_FACT,
    LIST_FACTS,
    Fact,
    FactHistory,
    FactPage,
    ListFacts,
    LookupFact,
)
from memory_service.service import clock, cursors, threads
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.store import facts

_COMPARED_CHARS = 80


@serves(GET_FACT)
async def lookup(service: Service, caller: Caller, request: LookupFact) -> Fact:
    key, near = key_of(request.key), []
    if scope := await service.projects.find(caller, request.project):
        async with service.database.connection() as connection:
            if request.as_of:
                version = await facts.as_of(connection, scope, key, request.as_of)
            else:
                version = await facts.current(connection, scope, key, clock.now())
            if version:
                return version.fact
            near = await facts.keys_near(connection, scope, key)
    suggestions = await threads.by_size(10 * sum(map(len, near)), lambda: suggestions_for(key, near))
    raise no_such_fact(suggestions, at_that_time=request.as_of is not None)


@serves(LIST_FACTS)
async def list_facts(service: Service, caller: Caller, request: ListFacts) -> FactPage:
    after = repair(cursors.read(request.cursor, str)) if request.cursor else ""
    found = []
    if scope := await service.projects.find(caller, request.project):
        prefix = repair(request.prefix or "").lstrip()
        async with service.database.connection() as connection:
            found = await facts.page(connection, scope, after, prefix, request.limit + 1, clock.now())
    page = found[: request.limit]
    return FactPage(page, cursors.write(page[-1].key) if len(found) > len(page) else None)


@serves(FACT_HISTORY)
async def history(service: Service, caller: Caller, request: FactHistory) -> FactPage:
    key, found = key_of(request.key), []
    before = cursors.read(request.cursor, int) if request.cursor else facts.AFTER_EVERY_VERSION
    if scope := await service.projects.find(caller, request.project):
        before = min(max(before, 0), facts.AFTER_EVERY_VERSION)
        async with service.database.connection() as connection:
            found = await facts.history(connection, scope, key, before, request.limit + 1, clock.now())
    page = [version.fact for version in found[: request.limit]]
    return FactPage(page, cursors.write(page[-1].version) if len(found) > len(page) else None)


def no_such_fact(suggestions: list[str], *, at_that_time: bool = False) -> ServiceError:
    state = "had no value at that time" if at_that_time else "has no current value"
    hint = f"; did you mean {suggestions[0]}?" if suggestions else "."
    return ServiceError(404, "fact_not_found", f"`key` {state} in this project{hint}", suggestions=suggestions)


def suggestions_for(key: str, keys: list[str]) -> list[str]:
    wanted = key.lower()[:_COMPARED_CHARS]
    by_form = {other.lower()[:_COMPARED_CHARS]: other for other in keys}
    close = get_close_matches(wanted, by_form, n=5)
    containing = [form for form in by_form if wanted in form]
    return [by_form[form] for form in dict.fromkeys([*close, *containing])][:5]
