"""The manual names the whole public surface, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import genbound
from genbound.cli import app
from genbound.models.presets import PRESETS
from genbound.routes.registry import METHODS, ROUTES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference.md", [*genbound.__all__, *PRESETS]),
        ("reference.md", [f"genbound {name}" for name in app if not name.startswith("-")]),
        ("reference.md", genbound.certify_predictions([0, 1], [0, 1]).to_dict()),
        ("methods.md", METHODS),
        ("proofs/README.md", ROUTES),
    ],
    ids=["api", "commands", "fields", "methods", "routes"],
)
def test_every_name_is_listed(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if not re.search(rf"`{name}[`( ]", text)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken, prose = [], re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
