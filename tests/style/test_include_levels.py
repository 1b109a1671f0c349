"""A folder includes only from itself and from the levels below its own."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LEVELS = [
    ["core"],
    ["parser", "state", "net"],
    ["functions", "formats", "broker", "rest"],
    ["planner"],
    ["runtime"],
    ["server", "cli"],
    ["app"],
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def forbidden_includes(folder, text):
    def is_allowed(bracket, path):
        target = path.split("/")[0]
        if ".." in path:
            return False
        if target not in LEVEL_OF:
            return bracket == "<"
        return target == folder or LEVEL_OF[target] < LEVEL_OF[folder]

    return [path for bracket, path in INCLUDE.findall(text) if not is_allowed(bracket, path)]


def test_every_library_has_a_level():
    assert {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")} == set(LEVEL_OF)


@pytest.mark.parametrize("folder", LEVEL_OF)
def test_includes_point_down(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp")]
    assert files
    assert not [
        f"{file.relative_to(ROOT)} includes {path}"
        for file in files
        for path in forbidden_includes(folder, file.read_text())
    ]


@pytest.mark.parametrize(
    ("line", "forbidden"),
    [
        ('#include "core/type.h"', []),
        ('#include "formats/json.h"', []),
        ("#include <sys/types.h>", []),
        ('#include "planner/plan.h"', ["planner/plan.h"]),
        ('#include "broker/broker.h"', ["broker/broker.h"]),
        ("#  include <runtime/engine.h>", ["runtime/engine.h"]),
        ('#include "core/../runtime/engine.h"', ["core/../runtime/engine.h"]),
        ('#include "json.h"', ["json.h"]),
    ],
)
def test_what_formats_may_include(line, forbidden):
    assert forbidden_includes("formats", line) == forbidden
