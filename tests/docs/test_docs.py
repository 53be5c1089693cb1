"""What the product has, the docs say; and what the docs show, works."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from memory_service.client.clients import Method, Methods
from memory_service.reference.pages import pages
from tests.support.services import environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_the_reference_is_current():
    assert {page.name: text_of(page) for page in (ROOT / "docs/reference").iterdir()} == pages(), "Run `make openapi`."


def test_every_setting_is_documented_and_no_other():
    source = "".join(
        text_of(file) for file in (ROOT / "memory_service").rglob("*.py") if file.parent.name != "reference"
    )
    assert set(re.findall(r"MEMORY_[A-Z_]+", text_of("docs/reference/settings.md"))) == set(
        re.findall(r'"(MEMORY_[A-Z_]+)"', source)
    )


def test_every_client_method_is_documented():
    methods = [name for name, method in vars(Methods).items() if isinstance(method, Method)]
    assert [name for name in methods if f"`{name}`" not in text_of("docs/reference/client.md")] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in text_of("README.md")] == []


def test_every_page_that_the_code_names_exists():
    source = "".join(map(text_of, (ROOT / "memory_service").rglob("*.py")))
    named = set(re.findall(r"docs/[a-z/]+\.md(?! ›)", source))
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], path


async def test_the_client_example_runs(api, tmp_path):
    [example] = re.findall(r"(?s)```python\n(.*?)```", text_of("docs/client.md"))
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", example, env=environment(tmp_path, MEMORY_URL=api.url), stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0].decode().endswith("</memory-context>\n404 fact_not_found ['api.port']\n")
