"""The README's first command."""

import os
import subprocess
from pathlib import Path


def test_demo_counts_every_click(binary, tmp_path):
    output = subprocess.check_output(
        [Path(__file__).parents[2] / "scripts/demo"],
        env=os.environ | {"WEIR_BINARY": str(binary), "WEIR_DEMO_DIR": str(tmp_path)},
        text=True,
    )
    first_table = output.partition("\n2. ")[2].partition("\n3. ")[0]
    lines = [line.replace("|", " ").split() for line in first_table.splitlines()]
    rows = [cells for cells in lines if cells and cells[0].startswith("/")]
    assert sorted(since for _, since, _, _ in rows) == ["09:00"] * 4 + ["10:00"] * 4
    assert sum(int(views) for _, _, views, _ in rows) == 30_000
