"""The pages of the manual, and the commands and output that they show."""

import re

from tests.support.harness import ROOT

PAGES = {
    path: path.read_text()
    for path in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md")))
}


def page(name):
    (text,) = (text for path, text in PAGES.items() if path.stem == name)
    return text


def blocks(text, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def transcript(block):
    """Each command of a `console` block, with the output shown for it."""
    return re.findall(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", block, re.DOTALL | re.MULTILINE)


def abridged(output, shown):
    """The output as a page would show it: a last line of `...` stands for the rest."""
    lines, wanted = output.splitlines(), shown.splitlines()
    if wanted[-1] == "...":
        lines[len(wanted) - 1 :] = ["..."]
    return "".join(f"{line}\n" for line in lines)
