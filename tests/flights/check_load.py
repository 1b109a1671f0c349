#!/usr/bin/env python3
"""Loads the flights with no schema given, as they are and as CSV, and compares both with the file.

The data is that of check.py.
"""

import argparse
import csv
import gzip
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "conformance"))
import server


def load(weir: server.Server, name: str, path: Path) -> str:
    """Returns the columns that it inferred."""
    started = time.monotonic()
    command = [str(weir.binary), "load", name, str(path), "--server", weir.url]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"{path.name:18}{lines.splitlines()[-1]:42}{time.monotonic() - started:6.2f} s")
    return lines[lines.index("(") : lines.index(") WITH")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path, help="the server binary")
    parser.add_argument("data", type=Path, help="the folder that holds flights.jsonl.gz")
    parser.add_argument("--rows", type=int, help="take only the first so many")
    options = parser.parse_args()

    original = options.data / "flights.jsonl.gz"
    with gzip.open(original) as file:
        lines = list(itertools.islice(file, options.rows))
    flights = [json.loads(line) for line in lines]
    expected = [tuple(flight.values()) for flight in flights]

    with (
        tempfile.TemporaryDirectory() as folder,
        server.running_server(options.weir.resolve(), {}, timeout=120) as weir,
    ):
        if options.rows:
            original = Path(folder, original.name)
            original.write_bytes(gzip.compress(b"".join(lines)))
        table = Path(folder, "flights.csv")
        with table.open("w", newline="") as out:
            csv.writer(out).writerows([list(flights[0]), *expected])
        verdicts = {
            "the same columns": load(weir, "as_json", original) == load(weir, "as_csv", table),
            "the rows of the JSON": weir.rows("SELECT * FROM as_json;") == expected,
            "the rows of the CSV": weir.rows("SELECT * FROM as_csv;") == expected,
        }
    wrong = [what for what, holds in verdicts.items() if not holds]
    for what in wrong:
        print(f"  not {what}")
    print(f"loading flights: {len(verdicts) - len(wrong)} passed, {len(wrong)} failed")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
