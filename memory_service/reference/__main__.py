"""`python -m memory_service.reference FOLDER` writes the pages."""

import sys
from pathlib import Path

from memory_service.reference.pages import pages

for name, text in pages().items():
    Path(sys.argv[1], name).write_text(text, encoding="utf-8")
