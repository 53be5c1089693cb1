from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.recall.periods import named_period
from memory_service.recall.words import query_words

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
        ("errors on 2026/3/9", "2026-03-09", "2026-03-10"),
        ("Fehler vom 09.03.2026", "2026-03-09", "2026-03-10"),
        ("on 30/4/2026", "2026-04-30", "2026-05-01"),
        ("on 04/30/2026", "2026-04-30", "2026-05-01"),
        ("what broke last weekend?", "2026-06-06", "2026-06-08"),
        ("the past couple of weeks", "2026-05-27", "2026-06-11"),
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
        ("le déploiement d'hier", "2026-06-09", "2026-06-10"),
        ("les erreurs de la semaine dernière", "2026-06-01", "2026-06-08"),
        ("il y a trois jours", "2026-06-07", "2026-06-08"),
        ("les 3 derniers jours", "2026-06-07", "2026-06-11"),
        ("avant le 1er mars 2026", "1000-01-01", "2026-03-01"),
        ("avant 2026-03-09", "1000-01-01", "2026-03-09"),
        ("du 3 au 9 juin", "2026-06-03", "2026-06-10"),
        ("décidé en août", "2025-08-01", "2025-09-01"),
        ("la settimana scorsa", "2026-06-01", "2026-06-08"),
        ("lo scorso mese", "2026-05-01", "2026-06-01"),
        ("due giorni fa", "2026-06-08", "2026-06-09"),
        ("prima di marzo 2026", "1000-01-01", "2026-03-01"),
        ("dal 3 maggio", "2026-05-03", "9000-01-01"),
        ("Fehler am 8. März", "2026-03-08", "2026-03-09"),
        ("vor 3 Tagen", "2026-06-07", "2026-06-08"),
        ("vor August 2025", "1000-01-01", "2025-08-01"),
        ("nach dem 3. Mai", "2026-05-04", "9000-01-01"),
        ("in den letzten 3 Tagen", "2026-06-07", "2026-06-11"),
        ("vom 3. bis 9. Juni", "2026-06-03", "2026-06-10"),
        ("ошибки на прошлой неделе", "2026-06-01", "2026-06-08"),
        ("8 марта 2025 года", "2025-03-08", "2025-03-09"),
        ("до марта", "1000-01-01", "2026-03-01"),
        ("с 3 по 9 июня", "2026-06-03", "2026-06-10"),
        ("с понедельника", "2026-06-08", "9000-01-01"),
        ("昨天前端改了什么", "2026-06-09", "2026-06-10"),
        ("2025年3月8日的redis故障", "2025-03-08", "2025-03-09"),
        ("三月二十三号", "2026-03-23", "2026-03-24"),
        ("11月的决定", "2025-11-01", "2025-12-01"),
        ("2026年3月之前用什么队列", "1000-01-01", "2026-03-01"),
        ("3月到5月", "2026-03-01", "2026-06-01"),
        ("三天前", "2026-06-07", "2026-06-08"),
        ("最近3天的报错", "2026-06-07", "2026-06-11"),
        ("上周三的部署", "2026-06-03", "2026-06-04"),
        ("先週のデプロイ", "2026-06-01", "2026-06-08"),
        ("3月から5月まで", "2026-03-01", "2026-06-01"),
        ("5月以降の変更", "2026-05-01", "9000-01-01"),
        ("3월 8일 배포", "2026-03-08", "2026-03-09"),
        ("3월 이전 결정", "1000-01-01", "2026-03-01"),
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
        "on 4/5/2026",
        "the last weekend of the month",
        "Was ist hier falsch?",
        "am letzten Tag des Monats",
        "le dernier jour du mois",
        "que fait hier() dans le code ?",
        "non funziona mai",
        "the Mars rover",
        "последний день месяца",
        "日志保留3个月",
        "超时设置为2000毫秒",
        "每周一备份",
    ],
)
def test_other_words_name_none(query):
    assert named_period(query, A_WEDNESDAY) is None


@pytest.mark.parametrize(
    ("general", "with_a_subject"),
    [
        ("What did we do yesterday?", "What did we do to Redis yesterday?"),
        ("Qu'est-ce qu'on a fait hier ?", "Qu'a-t-on fait du cache hier ?"),
        ("Que s'est-il passé le 8 mars ?", "La panne du 8 mars"),
        ("Cosa abbiamo fatto ieri?", "Cosa abbiamo fatto ieri con la coda?"),
        ("Woran haben wir letzte Woche gearbeitet?", "Was haben wir letzte Woche deployt?"),
        ("Что мы делали 8 марта?", "Что мы делали с базой вчера?"),
        ("我们昨天做了什么？", "昨天的锁"),
        ("3月8日は何をしましたか", "3月8日の障害"),
        ("어제 뭐 했어?", "어제 배포 뭐 했어?"),
    ],
)
def test_a_question_about_a_whole_period_is_told_from_one_with_a_subject(general, with_a_subject):
    def asks_for_all(query):
        return named_period(query, A_WEDNESDAY).is_all_of(word.text for word in query_words(query))

    assert (asks_for_all(general), asks_for_all(with_a_subject)) == (True, False)


PIECES = "in on last past ago há de of the 0 31 999 2023 2099 2023-02-30 feb may years days week a".split()
PIECES += "before after between and since monday".split()
PIECES += "il y a avant mars vor 8. März с по до назад 3月 十 日 年 之前 到 전".split()


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)))  # noqa: DTZ001
def test_any_period_runs_forwards(words, now):
    period = named_period(" ".join(words), now.replace(tzinfo=UTC))
    assert period is None or all(start < end for start, end in period.spans)
    assert period is None or period.share(period.spans[0][0].timestamp(), 0.5) == 1
