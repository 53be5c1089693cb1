"""From text to the ids that a model reads."""

import json
import re
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokenizers import Encoding, Tokenizer

from memory_service.embedding.onnx_engine.unigram import Unigram, longest_pieces

FILES = ("tokeniser.json", "pieces.txt", "scores.f64")

_PIECE_SEPARATOR = "\0"


@dataclass(frozen=True)
class Input:
    ids: list[int]
    segments: list[int]


def convert_tokeniser(source: str) -> dict[str, bytes]:
    """The contents of `FILES` for a tokenizer.json, which load much faster than it does."""
    tokenizer = Tokenizer.from_str(source)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    library = json.loads(tokenizer.to_str())
    settings = {"library": library, "frames": [_frame(tokenizer.encode("a")), _frame(tokenizer.encode("a", "a"))]}
    model, vocabulary = library["model"], []
    if model["type"] == "Unigram" and not model.get("byte_fallback") and library["pre_tokenizer"]:
        # The library keeps the steps before the vocabulary, and `Unigram` takes over from there.
        vocabulary = model["vocab"]
        settings["unigram"] = {"unknown": model["unk_id"], "longest": longest_pieces(piece for piece, _ in vocabulary)}
        settings["markers"] = {token["content"]: token["id"] for token in library["added_tokens"]}
        library.update(model={"type": "Unigram", "vocab": [["?", 0.0]], "unk_id": 0}, added_tokens=[])
    contents = (
        json.dumps(settings).encode(),
        _PIECE_SEPARATOR.join(piece for piece, _ in vocabulary).encode(),
        array("d", (score for _, score in vocabulary)).tobytes(),
    )
    return dict(zip(FILES, contents, strict=True))


def _frame(sample: Encoding) -> list[tuple[int | None, int]]:
    """How the model wants texts framed, as (id, segment) for each marker and (None, segment) for each text."""
    frame: list[tuple[int | None, int]] = []
    for token, segment, is_marker in zip(sample.ids, sample.type_ids, sample.special_tokens_mask, strict=True):
        slot = (token if is_marker else None, segment)
        if is_marker or frame[-1:] != [slot]:
            frame.append(slot)
    return frame


class Tokeniser:
    def __init__(self, files: Mapping[str, bytes], window: int, lower_case: bool) -> None:
        settings_file, pieces, scores = (files[name] for name in FILES)
        settings = json.loads(settings_file)
        self._window = window
        self._lower_case = lower_case
        self._frames = settings["frames"]
        library = Tokenizer.from_str(json.dumps(settings["library"]))
        self._cut: Callable[[str], list[int]] = lambda text: library.encode(text, add_special_tokens=False).ids
        if pieces:
            unigram = Unigram(pieces.decode().split(_PIECE_SEPARATOR), array("d", scores), **settings["unigram"])
            self._cut = _UnigramSteps(library, settings["markers"], unigram).cut

    def ids(self, text: str) -> list[int]:
        return self._cut(text.lower() if self._lower_case else text)

    def frame(self, *texts: Sequence[int]) -> Input:
        """The model's input for the ids of one text or of a pair, cut to its window."""
        frame = self._frames[len(texts) - 1]
        room = self._window - (len(frame) - len(texts))
        parts = iter(_fit(texts, room))
        framed = Input([], [])
        for marker, segment in frame:
            ids = next(parts) if marker is None else [marker]
            framed.ids.extend(ids)
            framed.segments.extend([segment] * len(ids))
        return framed


def _fit(texts: Sequence[Sequence[int]], room: int) -> list[Sequence[int]]:
    """Of a pair, the shorter text may keep up to half of the room, and the longer gets the rest."""
    if len(texts) == 1:
        return [texts[0][:room]]
    first, second = texts
    for_shorter = min(len(first), len(second), room // 2)
    for_first = for_shorter if len(first) <= len(second) else room - for_shorter
    return [first[:for_first], second[: room - for_first]]


class _UnigramSteps:
    def __init__(self, library: Any, markers: dict[str, int], unigram: Unigram) -> None:
        self._normalise = library.normalizer.normalize_str if library.normalizer else str
        self._words = library.pre_tokenizer.pre_tokenize_str
        self._markers = markers
        alternatives = "|".join(map(re.escape, sorted(markers, key=len, reverse=True))) or "(?!)"
        self._marker = re.compile(rf"({alternatives})")
        self._unigram = unigram

    def cut(self, text: str) -> list[int]:
        ids = []
        for part in self._marker.split(text):
            if part in self._markers:
                ids.append(self._markers[part])
            else:
                for word, _ in self._words(self._normalise(part).strip()):
                    ids.extend(self._unigram.cut(word))
        return ids
