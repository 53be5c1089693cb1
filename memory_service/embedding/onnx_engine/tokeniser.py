"""From text to the ids that a model reads."""

import json
import math
import re
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tokenizers import Encoding, Tokenizer

_UNKNOWN_PENALTY = 10.0  # SentencePiece's: an unknown character is this much less likely than the rarest piece
_REMEMBERED_WORDS = 20_000
_LONGEST_REMEMBERED = 32


def longest_pieces(pieces: Iterable[str]) -> dict[str, int]:
    """For each character, the length of the longest piece that begins with it."""
    return {piece[0]: len(piece) for piece in sorted(filter(None, pieces), key=len)}


class Unigram:
    """Cuts a word into its most probable pieces, as SentencePiece's unigram model does.

    The `tokenizers` library does the same, but for XLM-R's 250,000 pieces its trie takes about 250 MB, and most of a
    second to build, during which no other Python thread runs.
    """

    def __init__(
        self, pieces: Sequence[str], scores: Sequence[float], unknown: int, longest: Mapping[str, int]
    ) -> None:
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._scores = scores
        self._longest = longest
        self._unknown = unknown
        self._unknown_score = min(scores) - _UNKNOWN_PENALTY
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self._cut)

    def cut(self, word: str) -> tuple[int, ...]:
        return self._remembered(word) if len(word) <= _LONGEST_REMEMBERED else self._cut(word)

    def _cut(self, word: str) -> tuple[int, ...]:
        # For each beginning of the word: the score of its best cut, and the start and id of that cut's last piece.
        best = [0.0] + [-math.inf] * len(word)
        last = [(0, self._unknown)] * (len(word) + 1)
        find = self._ids.get
        for start, character in enumerate(word):
            for end in range(start + 1, min(start + self._longest.get(character, 0), len(word)) + 1):
                if (piece := find(word[start:end])) is not None and best[start] + self._scores[piece] > best[end]:
                    best[end], last[end] = best[start] + self._scores[piece], (start, piece)
            if character not in self._ids and best[start] + self._unknown_score > best[start + 1]:
                best[start + 1], last[start + 1] = best[start] + self._unknown_score, (start, self._unknown)
        ids: list[int] = []
        end = len(word)
        while end:
            end, piece = last[end]
            if piece != self._unknown or ids[-1:] != [piece]:  # a run of unknown characters is one token
                ids.append(piece)
        return tuple(reversed(ids))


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
