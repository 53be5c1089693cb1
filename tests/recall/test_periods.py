from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.recall.periods import named_period

A_WEDNESDAY = datetime(2026, 6, 10, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "first_day", "day_after"),
    [
        ("what broke yesterday?", "2026-06-09", "2026-06-10"),
        ("o que falhou ontem", "2026-06-09", "2026-06-10"),
        ("deploys last week", "2026-06-01", "2026-06-08"),
        ("no mês passado", "2026-05-01", "2026-06-01"),
        ("decided in May", "2026-05-01", "2026-06-01"),
        ("decidido em dezembro", "2025-12-01", "2026-01-01"),
        ("on 3 March, 2024", "2024-03-03", "2024-03-04"),
        ("em 3 de março de 2024", "2024-03-03", "2024-03-04"),
        ("October 13th, 2023", "2023-10-13", "2023-10-14"),
        ("errors on 2026-03-09", "2026-03-09", "2026-03-10"),
        ("in the last 3 days", "2026-06-07", "2026-06-11"),
        ("hace dos días", "2026-06-08", "2026-06-09"),
        ("on Monday", "2026-06-08", "2026-06-09"),
        ("during 2023", "2023-01-01", "2024-01-01"),
    ],
)
def test_a_named_period_is_read(query, first_day, day_after):
    start, end = named_period(query, A_WEDNESDAY).spans[0]
    assert (str(start.date()), str(end.date())) == (first_day, day_after)


@pytest.mark.parametrize("query", ["May I deploy?", "port 2020", "logs/2026-03-09/a.txt", "march of progress"])
def test_other_words_name_none(query):
    assert named_period(query, A_WEDNESDAY) is None


PIECES = "in on last past ago há de of the 0 31 999 2023 2099 2023-02-30 feb may years days week a".split()


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)))  # noqa: DTZ001
def test_any_period_runs_forwards(words, now):
    period = named_period(" ".join(words), now.replace(tzinfo=UTC))
    assert period is None or all(start < end for start, end in period.spans)
    assert period is None or period.share(period.spans[0][0].timestamp(), 0.5) == 1
