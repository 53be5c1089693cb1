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
        ("8 March", "2026-03-08", "2026-03-09"),
        ("the March 8th deploy", "2026-03-08", "2026-03-09"),
        ("what broke in may?", "2026-05-01", "2026-06-01"),
        ("this may be what broke in April", "2026-04-01", "2026-05-01"),
        ("mid-May outage", "2026-05-01", "2026-06-01"),
        ("yesterday's outage", "2026-06-09", "2026-06-10"),
        ("over the last week", "2026-06-03", "2026-06-11"),
        ("the last week of May 2023", "2023-05-01", "2023-06-01"),
        ("before March 2026", "1000-01-01", "2026-03-01"),
        ("antes de março de 2026", "1000-01-01", "2026-03-01"),
        ("before last week", "1000-01-01", "2026-06-01"),
        ("until 3 May", "1000-01-01", "2026-05-04"),
        ("after March 2026", "2026-04-01", "9000-01-01"),
        ("since Monday", "2026-06-08", "9000-01-01"),
        ("since 2024", "2024-01-01", "9000-01-01"),
        ("not before 2026-03-09", "2026-03-09", "9000-01-01"),
        ("the week before 9 June", "2026-06-02", "2026-06-09"),
        ("two days after 3 May", "2026-05-05", "2026-05-06"),
        ("the day before yesterday", "2026-06-08", "2026-06-09"),
        ("between March and May 2025", "2025-03-01", "2025-06-01"),
        ("from November to February", "2025-11-01", "2026-03-01"),
        ("between 3 and 9 June", "2026-06-03", "2026-06-10"),
        ("after March and before June", "2026-04-01", "2026-06-01"),
    ],
)
def test_a_named_period_is_read(query, first_day, day_after):
    start, end = named_period(query, A_WEDNESDAY).spans[0]
    assert (str(start.date()), str(end.date())) == (first_day, day_after)


@pytest.mark.parametrize(
    "query",
    [
        "May I deploy?",
        "port 2020",
        "logs/2026-03-09/a.txt",
        "march of progress",
        "last day of the billing cycle",
        "this may be a race",
        "This may fail",
        "timeout of 2000 ms",
        "fails after 2000 requests",
        "a buffer of 2048",
        "done in 2020 ms",
        "the top 3 may be wrong",
        "May 3 workers share a lock?",
        "who is logged in may matter",
        "a note from Jan",
        "after Jan left",
        "what does today() return",
        "Date.today is wrong",
        "the `today` helper",
        "how to get today's date",
        "the last week of the quarter",
        "last Friday of the month",
        "the last 3 days of the trial",
        "the previous month's total",
        "último dia do ciclo",
        "api version 2023-06-01",
        "in 2024.2",
        "listen on 2022",
    ],
)
def test_other_words_name_none(query):
    assert named_period(query, A_WEDNESDAY) is None


PIECES = "in on last past ago há de of the 0 31 999 2023 2099 2023-02-30 feb may years days week a".split()
PIECES += "before after between and since monday".split()


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)))  # noqa: DTZ001
def test_any_period_runs_forwards(words, now):
    period = named_period(" ".join(words), now.replace(tzinfo=UTC))
    assert period is None or all(start < end for start, end in period.spans)
    assert period is None or period.share(period.spans[0][0].timestamp(), 0.5) == 1
