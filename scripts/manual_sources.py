"""A hook for MkDocs: a file outside docs/ that the manual links to becomes a page of the site."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_LINK = re.compile(r"\]\(\.\./([^)#]+)\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = files.documentation_pages()
    for name in sorted(
        {name for page in pages for name in OUTSIDE_LINK.findall(page.content_string)}
    ):
        path = ROOT / name
        if path.is_file():  # Otherwise MkDocs reports the broken link.
            listing = f"# `{name}`\n\n`````{path.suffix[1:]}\n{path.read_text('utf-8')}`````\n"
            unlisted = InclusionLevel.NOT_IN_NAV
            files.append(
                File.generated(config, f"source/{name}.md", content=listing, inclusion=unlisted)
            )
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return OUTSIDE_LINK.sub(r"](source/\1.md)", markdown)
