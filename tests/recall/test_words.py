import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.recall import cues
from memory_service.recall.passages import resized
from memory_service.recall.words import query_words, word_list
from tests.support.texts import INFLECTED

prose = st.text(st.sampled_from("abcdeç备份 _./-:\n\u0301A1"), max_size=200)


def holds(record, query):
    held = word_list(record)
    terms, words = set(held.terms), query_words(query, held.languages)
    return bool(words) and all(terms.intersection(word.terms) for word in words)


@pytest.mark.parametrize(
    ("record", "query"),
    [
        ("see src/a/b.py", "b.py"),
        ("call foo.bar()", "bar"),
        ("parseHTTPResponse", "http response"),
        ("um café", "cafe"),
        ("as migrações do esquema", "migracao"),
        ("the tests were running", "test runs"),
        ("数据库备份每晚运行", "备份"),
        ("ＦＵＬＬ width", "full"),
    ],
)
def test_a_word_is_found_in_its_other_forms(record, query):
    assert holds(record, query)


@pytest.mark.parametrize(
    ("record", "query"), [("ERR_CONN_420", "ERR_CONN_42"), ("plain c", "c++"), ("备用份额", "备份")]
)
def test_a_different_word_is_not(record, query):
    assert not holds(record, query)


@pytest.mark.parametrize(("record", "query"), INFLECTED)
def test_an_inflected_form_matches_in_every_language_that_has_a_stemmer(record, query):
    assert holds(record, query)


@pytest.mark.parametrize(
    "text", ["Fix flaky retries", "Tests passed: pytest -q", "Deploys go out on Tuesdays.", "We met at the café today."]
)
def test_english_is_stemmed_as_nothing_else(text):
    words = word_list(text)
    assert (words.languages, sum(words.counts)) == (frozenset(), words.length)


@given(st.text() | prose)
def test_a_text_holds_its_own_words_in_either_normal_form(text):
    words = word_list(text)
    assert sum(words.counts) >= words.length
    assert holds(text, text) or not words.terms
    assert word_list(unicodedata.normalize("NFD", text)) == words


@given(prose, st.data(), st.integers(1, 300))
def test_a_resized_span_is_inside_the_text_and_within_its_size(text, data, chars):
    start, stop = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    new_start, new_stop = resized(text, (start, stop), chars)
    assert 0 <= new_start <= start
    assert new_start <= new_stop <= min(len(text), new_start + chars)
    assert new_stop >= stop or stop - start >= chars


def cues_of(content):
    return cues.of(SimpleNamespace(content=content, source=None, metadata={}))


@given(st.text())
def test_cues_fit_their_column(text):
    assert 0 <= cues_of(text) < 2**31


def test_cues_tell_a_speaker_a_question_and_a_time():
    asking, telling = cues_of("Ops: did it ship?"), cues_of("It shipped last Friday: all good.")
    assert (asking & cues.SPEAKER in cues.speakers(["ops"]), bool(asking & cues.ASKS)) == (True, True)
    assert (telling & cues.SPEAKER, bool(telling & cues.TELLS_TIME), telling & cues.ASKS) == (0, True, 0)
    assert not asking & cues.TELLS_TIME
