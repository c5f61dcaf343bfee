"""Rewrites README.md for a package index, which has none of the files that it links to.

    python scripts/index_readme.py OWNER/REPOSITORY COMMIT

The release workflow runs it before each build, so that a release's page shows that release's docs.
"""

import re
import sys
from pathlib import Path

# Code comes first, so that nothing in it passes for a link.
CODE_OR_LINK = re.compile(r"(?s:```.*?```)|`[^`\n]*`|\]\((?!\w+:|#)([^)\s]+)\)")
PICTURES = (".svg", ".png")


def with_full_links(text: str, repository: str, commit: str) -> str:
    def full(found: re.Match[str]) -> str:
        if (path := found[1]) is None:
            return found[0]
        if path.endswith(PICTURES):
            return f"](https://raw.githubusercontent.com/{repository}/{commit}/{path})"
        return f"](https://github.com/{repository}/blob/{commit}/{path})"

    return CODE_OR_LINK.sub(full, text)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    readme = Path("README.md")
    readme.write_text(with_full_links(readme.read_text("utf-8"), *sys.argv[1:]), "utf-8")
