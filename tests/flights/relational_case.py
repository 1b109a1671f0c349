"""What the files in relational/ give to check_relational.py, each in a list called CASES.

Both weir and SQLite have these sources, and all but `airlines` have the columns of COLUMNS:

- `flights`: a stream with no key. Row `id` is in partition `id % 4`.
- `legs`: a stream keyed by `tailnum`, in 3 partitions. It lacks the flights that have none.
- `planes`: a table of each `tailnum`'s latest flight, in 3 partitions. A cancelled flight, which
  has no `dep_delay`, deletes its plane.
- `airlines (carrier, name)`: a table in 2 partitions, with the timestamp 1.

`id` counts the flights in their order of arrival, and `scheduled` is the event time.
"""

from dataclasses import dataclass
from typing import Literal

HOUR = 3_600_000
DAY = 24 * HOUR

COLUMNS = {
    "id": "INT",
    "scheduled": "BIGINT",
    "carrier": "STRING",
    "flight": "INT",
    "tailnum": "STRING",
    "origin": "STRING",
    "dest": "STRING",
    "dep_delay": "INT",
    "arr_delay": "INT",
    "distance": "INT",
}


@dataclass(frozen=True)
class Case:
    # Unique among all files. It is also the name of the stream or table that the case makes.
    name: str
    # What CREATE makes of the query. None: the query runs once, when all the rows are in.
    kind: Literal["STREAM", "TABLE"] | None
    query: str
    # SQLite's query, if it is not the same text.
    reference: str = ""
    # What to read back from the stream or table, in the order of SQLite's columns.
    columns: str = "*"
    # More of its WITH clause, such as "KEY_FORMAT='JSON'".
    properties: str = ""
    # The query of a stream or table also runs once, with no EMIT, and gives the same rows.
    also_once: bool = False
    # The order of the rows counts.
    is_ordered: bool = False
