"""The one query builder: every read of memories is written here, and run by `store/reads.py`.

Values are parameters. Visibilities, sections, models, limits and ranges of scopes are literals, because the planner
must see them to take the right index. Statements that start from `totals s` run once for each scope; Citus can push
that shape down to its shards.
"""

from memory_service.store.query.audit import copies, corrections, opened, record_counts, suspect_gists, waiting
from memory_service.store.query.builder import Position, Statement
from memory_service.store.query.lists import count, newest, newest_by_section, records
from memory_service.store.query.of_sessions import latest, of_each, sessions
from memory_service.store.query.search import (
    Scan,
    copied,
    holding_most,
    nearest,
    postings,
    postings_of,
    size,
    surroundings,
    times,
)

__all__ = [
    "Position",
    "Scan",
    "Statement",
    "copied",
    "copies",
    "corrections",
    "count",
    "holding_most",
    "latest",
    "nearest",
    "newest",
    "newest_by_section",
    "of_each",
    "opened",
    "postings",
    "postings_of",
    "record_counts",
    "records",
    "sessions",
    "size",
    "surroundings",
    "suspect_gists",
    "times",
    "waiting",
]
