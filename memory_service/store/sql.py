"""The SQL files: numbered migrations, and fixed statements that are looked up by name."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it at the top.
ROOT = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def statements(file: str) -> dict[str, str]:
    """The statements of `sql/queries/<file>.sql`, each of which starts with a line `-- name: <name>`."""
    text = (ROOT / "queries" / f"{file}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return {name: body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}
