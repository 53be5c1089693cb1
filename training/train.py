"""Fits the content classifier to `examples/` and writes its weights: `python -m training.train`.

Each file there is named for a kind and holds one model-labelled example a line, with `\\n` for a line break. A line
that starts with `# ` and has no line break is a comment.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from memory_service.capture.content.cues import cues_in
from memory_service.capture.content.excerpt import Excerpt, strip_markdown
from memory_service.capture.content.features import features_of
from memory_service.capture.content.model import BIAS, KINDS, WEIGHTS_FILE, Model
from memory_service.protocol.kinds import Kind

EXAMPLES = Path(__file__).with_name("examples")
INVERSE_REGULARISATION = 1.5
MIN_EXAMPLES = 4  # a rarer feature only memorises its examples
# These kinds have fewer examples than memories.
KIND_WEIGHTS = {Kind.DISPATCH_SUMMARY: 2.5, Kind.EXECUTION_FACT: 2.0, Kind.USER_PROMPT: 1.3}
RESTYLED_WEIGHT = 0.1


class Example(NamedTuple):
    kind: Kind
    text: str


def load_examples() -> list[Example]:
    return [
        Example(kind, line.replace("\\n", "\n"))
        for kind in KINDS
        for line in (EXAMPLES / f"{kind}.txt").read_text(encoding="utf-8").splitlines()
        if line and (not line.startswith("# ") or "\\n" in line)
    ]


def variants(text: str) -> Iterator[tuple[str, float]]:
    """The text as others might have typed it, with weights, so that typography is a hint and never the verdict."""
    plain = strip_markdown(text)
    yield text, 0.5
    yield plain, 0.5
    if "\n" not in plain:
        yield plain[0].upper() + plain[1:].removesuffix("."), RESTYLED_WEIGHT
        yield plain[0].lower() + plain[1:].removesuffix("."), RESTYLED_WEIGHT


def _features(text: str) -> dict[str, float]:
    excerpt = Excerpt.of(text)
    return features_of(excerpt, cues_in(excerpt))


def train(examples: list[Example]) -> Model:
    """The objective is convex and nothing is random, so the same examples give the same weights."""
    rows, labels, weights = [], [], []
    seen_in: Counter[str] = Counter()
    for kind, text in examples:
        seen: set[str] = set()
        for variant, weight in variants(text):
            rows.append(_features(variant))
            labels.append(KINDS.index(kind))
            weights.append(weight * KIND_WEIGHTS.get(kind, 1.0))
            seen.update(rows[-1])
        seen_in.update(seen)
    vectoriser = DictVectorizer().fit([{feature: 1 for feature, count in seen_in.items() if count >= MIN_EXAMPLES}])
    fitted = LogisticRegression(C=INVERSE_REGULARISATION, solver="newton-cg", tol=1e-7)
    fitted.fit(vectoriser.transform(rows), labels, sample_weight=weights)
    table = dict(zip(vectoriser.feature_names_, map(tuple, fitted.coef_.T.tolist()), strict=True))
    return Model({BIAS: tuple(fitted.intercept_.tolist()), **table})


def main() -> None:
    examples = load_examples()
    model = train(examples)
    WEIGHTS_FILE.write_text(model.dumps(), encoding="utf-8", newline="\n")
    print(f"{len(examples)} examples, {len(model.weights)} features, written to {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
