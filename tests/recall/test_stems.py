import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from memory_service.recall import stems

WORDS = st.text(st.characters(max_codepoint=0x24F, categories=["Ll"]), min_size=1)


@pytest.fixture(scope="module")
def whole_detector():
    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(stems._detector().labels)
    return detector


@given(st.lists(WORDS, min_size=1).map(" ".join))
@example("Die Warteschlange läuft über")
@example("Kolejka płatności została zatrzymana")
@example("Ödeme kuyruğu durduruldu")
def test_the_detector_judges_latin_letters_as_it_did_before_it_was_cut_down(whole_detector, text):
    assert stems._detector().rank(text) == whole_detector.rank(text)
