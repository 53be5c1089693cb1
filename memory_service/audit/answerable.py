"""Which fact, if any, a search was asking for. It goes by words, so that no model is involved."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from memory_service.recall.words import query_words

_SHARE_OF_KEY = 2 / 3
_SHARE_OF_QUERY = 1 / 3  # a long question that happens to hold a key's words is about something else


class FactKey(NamedTuple):
    project: str
    key: str


class KeyIndex:
    """The keys of facts, by the terms of their words."""

    def __init__(self, keys: Iterable[FactKey]) -> None:
        self._lengths: dict[FactKey, int] = {}
        self._holders: defaultdict[int, set[FactKey]] = defaultdict(set)
        for key in keys:
            words = _words(key.key)
            self._lengths[key] = len(words)
            for terms in words:
                for term in terms:
                    self._holders[term].add(key)

    def named_by(self, query: str, projects: Collection[str] | None) -> FactKey | None:
        """The key that shares the most words with the query: "which port does the api use?" names `api.port`."""
        words = _words(query)
        shared = Counter(key for terms in words for key in {k for term in terms for k in self._holders.get(term, ())})
        named = [
            (-count, self._lengths[key], key)
            for key, count in shared.items()
            if count >= _SHARE_OF_KEY * self._lengths[key]
            and count >= (_SHARE_OF_QUERY if count > 1 else 1 / 2) * len(words)
            and (projects is None or key.project in projects)
        ]
        return min(named)[-1] if named else None


def _words(text: str) -> list[tuple[int, ...]]:
    """The terms of each plain word: `db.pool_size` has three."""
    return [word.terms for word in query_words(text) if word.text.isalnum()]
