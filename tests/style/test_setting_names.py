"""Settings are inline variables, and the linker silently merges two of one name."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_two_settings_share_a_variable():
    names = Counter(
        name
        for header in ROOT.glob("*/*.h")
        for name in re.findall(r"inline const Setting (\w+)\(", header.read_text())
    )
    assert "service_id" in names
    assert [name for name, count in names.items() if count > 1] == []
