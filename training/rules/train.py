"""Fits the judge of rules to the sentences beside this file, and writes its weights: `python -m training.rules.train`.

Each file is named for a label and holds one sentence a line. A line that starts with `# ` is a comment.
"""

from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from memory_service.capture.rules.judge import LABELS, WEIGHTS_FILE, features_of
from memory_service.capture.rules.wording import words_in

INVERSE_REGULARISATION = 1.5
MIN_EXAMPLES = 2  # a feature of a single example only memorises it


def examples_of(label: str) -> list[str]:
    lines = Path(__file__).with_name(f"{label}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def train() -> dict[str, list[float]]:
    """The objective is convex and nothing is random, so the same sentences give the same weights."""
    examples = [(text, number) for number, label in enumerate(LABELS) for text in examples_of(label)]
    rows = [features_of(text, words_in(text)) for text, _ in examples]
    seen_in = Counter(feature for row in rows for feature in row)
    vectoriser = DictVectorizer().fit([{feature: 1 for feature, count in seen_in.items() if count >= MIN_EXAMPLES}])
    fitted = LogisticRegression(C=INVERSE_REGULARISATION, solver="newton-cg", tol=1e-7, fit_intercept=False)
    fitted.fit(vectoriser.transform(rows), [number for _, number in examples])
    return dict(zip(vectoriser.feature_names_, fitted.coef_.T.tolist(), strict=True))


def main() -> None:
    rows = [[feature, *(f"{weight:z.2f}" for weight in row)] for feature, row in sorted(train().items())]
    table = "".join("\t".join(row) + "\n" for row in [["feature", *LABELS], *rows])
    WEIGHTS_FILE.write_text(table, encoding="utf-8", newline="\n")
    print(f"{len(rows)} features, written to {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
