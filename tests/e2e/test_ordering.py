"""What SQL tests cannot show of OVER, QUALIFY and ORDER BY: pull and push queries, and clusters."""

import pytest

from harness import record, wait_for
from nodes import PARTITIONS, kafka_only, start_nodes
from server import Rejected, ServerFault
from test_metrics import scrape

embedded_only = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

PLAYERS = [(f"p{i:02}", f"team{i % 3}", i % 5) for i in range(60)]


def create_scores(weir):
    weir.execute(f"""
        CREATE STREAM games (player STRING KEY, team STRING, points INT) WITH
          (KAFKA_TOPIC='{weir.topic("games")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});
        CREATE TABLE scores AS SELECT player, LATEST_BY_OFFSET(team) AS team, SUM(points) AS points
          FROM games GROUP BY player;
        CREATE TABLE best AS SELECT team, player,
          ROW_NUMBER() OVER (PARTITION BY team ORDER BY points DESC) AS place
          FROM scores QUALIFY place <= 3;""")
    games = [
        record(player, {"team": team, "points": points}, 1000 + i)
        for i, (player, team, points) in enumerate(PLAYERS)
    ]
    weir.produce(weir.topic("games"), games)
    weir.sync()


@kafka_only
def test_pull_queries_sort_and_group_the_rows_of_all_nodes(new_weir):
    nodes = start_nodes(new_weir, 2)
    create_scores(nodes[0])
    # Equal rows come in the order of their keys.
    ranked = [(player,) for player, _, _ in sorted(PLAYERS, key=lambda p: -p[2])]
    for node in nodes:
        assert node.rows("SELECT player FROM scores ORDER BY points DESC;") == ranked
        assert node.rows("SELECT player FROM scores ORDER BY points DESC LIMIT 5;") == ranked[:5]
        assert node.rows("SELECT team, COUNT(*), SUM(points) FROM scores GROUP BY team;") == [
            (f"team{i}", 20, 40) for i in range(3)
        ]
        assert node.rows("SELECT place, player FROM best WHERE team = 'team0';") == [
            (1, "p09"),
            (2, "p24"),
            (3, "p39"),
        ]


@embedded_only
def test_a_repeated_lookup_keeps_its_meaning(weir):
    create_scores(weir)
    for _ in range(3):
        for player, count in [("p04", 1), ("nobody", 0)]:
            where = f"FROM scores WHERE player = '{player}'"
            assert weir.rows(f"SELECT COUNT(*) {where};") == [(count,)]
            assert weir.rows(f"SELECT points {where} ORDER BY 1;") == [(4,)] * count
            assert weir.rows(f"SELECT points {where} QUALIFY RANK() OVER () > 1;") == []
        for place, players in [(2, [("p24",)]), (3, [("p39",)]), (4, [])]:
            query = f"SELECT player FROM best WHERE team = 'team0' AND place = {place};"
            assert weir.rows(query) == players


@embedded_only
def test_push_queries_run_over_all_partitions_but_cannot_sort(weir):
    create_scores(weir)
    before = weir.rows("SELECT LAG(player, 1, '') OVER () FROM games EMIT CHANGES LIMIT 60;")
    assert before == [("",), *((player,) for player, _, _ in PLAYERS[:-1])]
    with pytest.raises(Rejected, match="a SELECT that has no EMIT clause"):
        weir.rows("SELECT * FROM scores ORDER BY points EMIT CHANGES;")


@embedded_only
def test_a_sort_or_grouping_that_outgrows_memory_is_an_error(new_weir):
    weir = new_weir({"weir.memory.limit": "64MB"})
    weir.start()
    weir.execute("""
        CREATE STREAM ids (id STRING KEY, n INT)
          WITH (KAFKA_TOPIC='ids', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE kept AS SELECT id, MAX(n) AS n FROM ids GROUP BY id;""")
    weir.produce("ids", [record(f"{n:04}", {"n": n}, 1) for n in range(5000)])
    weir.sync()
    wide = "RPAD(id, 500, '.')"
    for source in ["ids", "kept"]:
        with pytest.raises(ServerFault, match=r"too many rows to sort.*weir\.memory\.limit"):
            weir.rows(f"SELECT n, {wide} FROM {source} ORDER BY n DESC;")
        rows = weir.rows(f"SELECT n, {wide} FROM {source} ORDER BY n DESC LIMIT 2;")
        assert [n for n, _ in rows] == [4999, 4998]
    with pytest.raises(ServerFault, match="too many rows to group"):
        weir.rows(f"SELECT COUNT(*) FROM kept GROUP BY {wide};")


@embedded_only
def test_rankings_expire_with_their_windows(weir):
    weir.execute("""
        CREATE STREAM clicks (page STRING KEY, n INT)
          WITH (KAFKA_TOPIC='clicks', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE hot AS SELECT page, n FROM clicks
          WINDOW TUMBLING (SIZE 1 MINUTE, RETENTION 2 MINUTES, GRACE PERIOD 0 SECONDS)
          QUALIFY ROW_NUMBER() OVER (ORDER BY n DESC) <= 2;
        CREATE STREAM gaps AS SELECT page, LAG(n) OVER (ORDER BY ROWTIME) FROM clicks;""")
    hot, gaps = sorted((q["id"] for q in weir.execute("SHOW QUERIES;")[0]["queries"]), reverse=True)
    weir.produce("clicks", [record(page, {"n": n}, 9 - n) for n, page in enumerate("abc")])
    weir.sync()
    assert weir.rows("SELECT page FROM hot WHERE WINDOWSTART = 0;") == [("c",), ("b",)]
    assert scrape(weir, gaps)["unordered_rows_total"] == 2

    weir.produce("clicks", [record("d", {"n": 1}, 600_000)])
    weir.sync()
    assert weir.rows("SELECT WINDOWSTART, page FROM hot;") == [(600_000, "d")]
    wait_for(lambda: scrape(weir, hot)["expired_rows_total"] == 2, "the ranking to expire")
