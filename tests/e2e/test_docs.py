"""Runs the SQL examples in docs/. docs/testing.md says how to mark one."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT_SECONDS

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))


def blocks(page):
    """Each fenced block, as the words after its backticks and its text."""
    return re.findall(r"^```([^\n]*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def weir_tests(page):
    found = [text for kind, text in blocks(page) if kind == "sql test" or "--@test:" in text]
    script = "".join(found)
    return (
        script if not script or script.startswith("--@test:") else f"--@test: {page.name}\n{script}"
    )


def blocks_of(page, wanted):
    return [text for kind, text in blocks(page) if kind == wanted]


def run(binary, folder, script, *command):
    (folder / "page.sql").write_text(script)
    done = subprocess.run(
        [binary, *command, folder / "page.sql"],
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", list(filter(weir_tests, PAGES)), ids=lambda page: page.name)
def test_the_tests_pass(binary, tmp_path, page):
    run(binary, tmp_path, weir_tests(page), "test")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sql run")], ids=lambda page: page.name
)
def test_the_scripts_print_what_is_shown(binary, tmp_path, page):
    printed = run(binary, tmp_path, "".join(blocks_of(page, "sql run")), "run")
    lines = iter(line.split() for line in printed.splitlines())
    for line in "".join(blocks_of(page, "text output")).splitlines():
        assert line.split() in lines, f"{line!r} is not among the next lines of:\n{printed}"
