"""Functions and aggregates in Lua, where SQL tests cannot show them."""

import pytest

from harness import compacted, decoded, record, wait_for
from server import Rejected

embedded = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

TWICE = "CREATE FUNCTION twice(x DOUBLE) RETURNS DOUBLE LANGUAGE LUA AS $$ return x * 2 $$;"
WAVG = """CREATE AGGREGATE wavg(v DOUBLE, w DOUBLE) RETURNS DOUBLE LANGUAGE LUA AS $$
  function init() return {sum = 0, weight = 0} end
  function add(a, v, w) a.sum = a.sum + v * w; a.weight = a.weight + w; return a end
  function merge(a, b) a.sum = a.sum + b.sum; a.weight = a.weight + b.weight; return a end
  function result(a) return a.sum / a.weight end $$;"""


def create_stream(weir, name, partitions=1):
    weir.execute(f"""CREATE STREAM {name} (k STRING KEY, g STRING, v INT, w INT)
        WITH (KAFKA_TOPIC='{weir.topic(name)}', VALUE_FORMAT='JSON', PARTITIONS={partitions});""")


def test_every_kind_of_query_runs_them_through_a_rebuild(weir):
    create_stream(weir, "s", partitions=3)
    rows = [{"g": "ab"[i % 2], "v": i % 7, "w": i % 5} for i in range(3000)]

    def expected(group, factor=2):
        own = [row for row in rows if row["g"] == group]
        return sum(factor * r["v"] * r["w"] for r in own) / sum(r["w"] for r in own)

    def send(part):
        weir.produce(weir.topic("s"), [record(str(i), row, 1000) for i, row in enumerate(part)])
        weir.sync()

    weir.execute(
        TWICE + WAVG + "CREATE TABLE t AS SELECT g, wavg(twice(v), w) AS a FROM s GROUP BY g;"
    )
    send(rows[:1000])
    weir.wipe_state()
    send(rows[1000:])

    assert compacted(decoded(weir.read(weir.topic("T")))) == {g: (expected(g),) for g in "ab"}
    for _ in range(2):  # the second time a lookup is known, and must still run the aggregate
        assert float(weir.rows("SELECT a FROM t WHERE g = 'a';")[0][0]) == expected("a")
    assert float(weir.rows("SELECT twice(a) FROM t WHERE g = 'b';")[0][0]) == expected("b", 4)
    assert float(weir.rows("SELECT wavg(v, w) FROM s WHERE g = 'a';")[0][0]) == expected("a", 1)
    assert weir.rows("SELECT twice(v) FROM s WHERE v = 3 EMIT CHANGES LIMIT 1;") == [(6.0,)]


@embedded
def test_they_are_listed_and_described(weir):
    created = weir.execute(TWICE + WAVG)
    assert [each["commandStatus"]["message"] for each in created] == [
        "Function created",
        "Aggregate created",
    ]
    listed = weir.execute("SHOW FUNCTIONS;")[0]["functions"]
    assert [(f["name"], f["type"]) for f in listed if f["category"] == "LUA"] == [
        ("TWICE", "SCALAR"),
        ("WAVG", "AGGREGATE"),
    ]
    described = weir.execute("DESCRIBE FUNCTION wavg;")[0]
    (variation,) = described["functions"]
    assert (described["description"], variation["returnType"]) == (WAVG, "DOUBLE")
    assert [(a["name"], a["type"]) for a in variation["arguments"]] == [
        ("v", "DOUBLE"),
        ("w", "DOUBLE"),
    ]
    with pytest.raises(Rejected, match="line 3:3: function BAD, line 2: "):
        weir.execute("\nCREATE FUNCTION bad() RETURNS INT LANGUAGE LUA AS $$\n  return ) $$;")


@embedded
def test_other_queries_go_on_beside_one_that_never_ends_a_row(new_weir):
    """On one worker, which would need many minutes for the runaway's rows."""
    weir = new_weir({"ksql.streams.num.stream.threads": 1})
    weir.start()
    create_stream(weir, "stuck", partitions=4)
    create_stream(weir, "s")
    for partition in range(4):
        weir.send(weir.topic("stuck"), [{"v": i % 2} for i in range(5000)], partition)
    weir.execute("""
        CREATE FUNCTION runaway(v INT) RETURNS INT LANGUAGE LUA AS $$
          local text = 'x'
          while true do if v == 1 then text = text .. text end end $$;
        CREATE STREAM failing AS SELECT k, runaway(v) AS v FROM stuck;
        CREATE STREAM copy AS SELECT k, v FROM s;""")
    for limit in ("weir.lua.max.instructions", "weir.lua.max.memory.bytes"):
        wait_for(lambda name=limit: name in weir.log, limit)
    wait_for(lambda: weir.read(weir.topic("FAILING")), "a commit of the failed rows")
    weir.send(weir.topic("s"), [{"v": 1}] * 5000)
    wait_for(lambda: len(weir.read(weir.topic("COPY"))) == 5000, "the other query")
    failed = decoded(weir.read(weir.topic("FAILING")))
    assert len(failed) < 20_000
    assert set(failed) == {(None, (None,))}
    weir.execute("DROP FUNCTION runaway CASCADE;")
