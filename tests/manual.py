"""The pages of the manual, and the examples, links and headings in them."""

import re
import shlex
from functools import cache
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))}
MESHPIN = re.compile(r"(\S*[/\\])?meshpin(?= |$)")


@cache
def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text("utf-8"))


def inline(page, *kinds):
    return [child for token in tokens(PAGES[page]) for child in token.children or () if child.type in kinds]


def blocks(page, language):
    """Fenced or indented. One that names no language is Python if it imports, and else for a shell."""
    return [
        token.content
        for token in tokens(PAGES[page])
        if token.type in ("fence", "code_block")
        and language == (token.info or ("python" if re.search(r"(?m)^(import|from) \w", token.content) else "sh"))
    ]


def shell_lines(page):
    return [
        line.strip() for language in ("sh", "bash") for block in blocks(page, language) for line in block.split("\n")
    ]


def spans(page):
    return [each.content for each in inline(page, "code_inline")]


def commands(lines):
    """The arguments of those that are `meshpin` commands, with a synopsis's optional parts all given."""
    found = (line[start.end() :] for line in lines if (start := MESHPIN.match(line)))
    return [shlex.split(re.sub(r"[\[\]]|\.\.\.", "", line), comments=True) for line in found]


def links(page):
    return [each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image")]


def anchors(path):
    """As GitHub names them."""
    titles = (title for opening, title in pairwise(tokens(path)) if opening.type == "heading_open")
    texts = ("".join(child.content for child in title.children) for title in titles)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def run_python(page):
    """A page's examples in turn, in the working folder. Returns the names that they leave."""
    names = {}
    for example in blocks(page, "python"):
        exec(compile(example, page, "exec"), names)
    return names
