"""The half of a search that goes by meaning."""

import numpy as np
from numpy.typing import NDArray

from memory_service.recall.evidence import VectorMatch
from memory_service.recall.keywords import Size
from memory_service.recall.periods import Period
from memory_service.recall.query import Scan
from memory_service.recall.selection import Selection
from memory_service.store import reads
from memory_service.store.passages import Model
from memory_service.store.types import Connection

EXACT_SCAN_PASSAGES = 2_500

_WORDS_PER_PASSAGE = 200


async def nearest(
    connection: Connection,
    selection: Selection,
    size: Size,
    model: Model,
    vector: NDArray[np.float32],
    wanted: int,
    period: Period | None,
) -> dict[bytes, VectorMatch]:
    passages_per_record = 1 + size.words // max(size.records, 1) / _WORDS_PER_PASSAGE
    scannable = int(EXACT_SCAN_PASSAGES / passages_per_record)
    lookups = [(side, wanted) for side in selection.sides()]
    if period and size.records > scannable:  # among so many, the nearest of all may hold nothing of the period
        start, end = period.spans[0]
        lookups += [(side, wanted // 4) for side in selection.during(start, end + period.grace).sides()]
    matches: dict[bytes, VectorMatch] = {}
    for side, most in lookups:
        few = size.records <= scannable
        if not few and (side.is_narrowed or not selection.is_ordinary):
            few = await reads.count(connection, side, scannable + 1) <= scannable
        scan = Scan.EXACT if few else Scan.INDEX
        found, passages = await reads.nearest(connection, side, model, vector, scan, most)
        crowded = passages == most and len(found) < most / 4
        if crowded or (scan is Scan.INDEX and passages < most):  # the index gives up among other projects' vectors
            found, _ = await reads.nearest(connection, side, model, vector, Scan.EXACT_BY_RECORD, most)
        matches |= found
    return matches
