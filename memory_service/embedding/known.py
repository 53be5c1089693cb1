"""What is known about particular models and is not in their files."""

import re

# The cosine under which nothing matches, by the start of the weights' SHA-256, so that it holds for a copy in a folder.
# Each is about the 95th percentile of the best cosine that off-topic questions reach in a conversation.
FLOORS = {
    "ae6f20cc5dc43304": 0.62,  # ibm-granite/granite-embedding-107m-multilingual
    "53aa51172d142c89": 0.24,  # sentence-transformers/all-MiniLM-L6-v2
    "eaa086f0ffee582a": 0.28,  # sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
}

_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2)?")


def floor(weights_digest: str) -> float | None:
    return FLOORS.get(weights_digest[:16])


def prompts(name: str) -> dict[str, str]:
    """The prefixes of models that were trained with them but declare them only in their documentation."""
    return {"query": "query: ", "document": "passage: "} if _E5.fullmatch(name) else {}
