"""Tasks and their state move when a node joins, leaves, dies or stalls."""

import re
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import compacted, decoded, record, wait_for
from nodes import (
    PARTITIONS,
    await_group,
    cluster_status,
    host,
    kafka_only,
    owners,
    start_nodes,
    tasks,
)

SHORT_SESSION = {"session.timeout.ms": 5000, "weir.pull.wait.ms": 50_000}
# For this long, a node's last word that a partition is idle still counts.
TRUSTED_SECONDS = 3
PAGES = [f"p{i}" for i in range(60)]


def create_totals(node):
    node.execute(f"""
        CREATE STREAM visits (page STRING KEY, ms INT) WITH
          (KAFKA_TOPIC='{node.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;""")


def visit_all(node):
    node.produce(node.topic("visits"), [record(page, {}, 1) for page in PAGES])


def totals(node):
    return dict(node.rows("SELECT page, n FROM totals;"))


def replay_starts(log):
    return [int(start) for start in re.findall(r"restoring from .* offsets (\d+) to", log)]


def warm_standbys(node):
    copies = [task for task in tasks(node, "totals") if task["state"] == "STANDBY"]
    warm = {
        t["partition"]: t["host"] for t in copies if t["changelogPosition"] == t["changelogEnd"] > 0
    }
    return len(warm) == len(copies) == PARTITIONS and warm


@kafka_only
def test_a_dead_nodes_tasks_go_to_their_standbys(new_weir):
    nodes = start_nodes(new_weir, 3, SHORT_SESSION | {"ksql.streams.num.standby.replicas": 1})
    first, second, victim = nodes
    create_totals(first)
    visit_all(first)
    first.sync()
    standbys = wait_for(lambda: warm_standbys(first), "warm standbys")
    before = owners(first, "totals")
    assert all(standbys[partition] != owner for partition, owner in before.items())
    placed = next(iter(cluster_status(first)[host(second)]["activeStandbyPerQuery"].values()))
    assert {p["partition"] for p in placed["standByPartitions"]} == {
        partition for partition, each in standbys.items() if each == host(second)
    }

    victim.kill()
    assert totals(second) == dict.fromkeys(PAGES, 1)
    visit_all(first)
    second.sync()
    assert totals(first) == dict.fromkeys(PAGES, 2)
    assert owners(first, "totals") == {
        partition: standbys[partition] if owner == host(victim) else owner
        for partition, owner in before.items()
    }
    assert 0 not in replay_starts(first.log + second.log)
    assert not cluster_status(first)[host(victim)]["hostAlive"]


@kafka_only
def test_a_node_that_returns_replays_only_the_tail_and_drops_what_has_ended(new_weir):
    first, second = start_nodes(new_weir, 2)
    create_totals(first)
    first.execute("CREATE TABLE ended AS SELECT ms, COUNT(*) FROM visits GROUP BY ms;")
    visit_all(first)
    first.sync()
    slots = await_group(first, second)[host(second)]

    second.stop()
    visit_all(first)
    first.sync()
    assert totals(first) == dict.fromkeys(PAGES, 2)
    first.execute("DROP TABLE ended;")

    second.start()
    assert await_group(first, second)[host(second)] == slots
    assert totals(second) == dict.fromkeys(PAGES, 2)
    assert len(starts := replay_starts(second.log)) == PARTITIONS // 2
    assert 0 not in starts
    assert "removed the local state of CTAS_ENDED" in second.log

    def is_all_removed():
        topics = first.internal_topics()
        (slot_topic,) = [topic for topic in topics if topic.endswith("-slots")]
        checkpoints = {each.key: each.value for each in first.read(slot_topic)}
        return (
            not any("CTAS" in topic for topic in topics)
            and not any(value and b"CTAS" in key for key, value in checkpoints.items())
            and all("removed the local state of CTAS_TOTALS" in n.log for n in (first, second))
        )

    first.execute("DROP TABLE totals;")
    wait_for(is_all_removed, "the topics, checkpoints and state to be removed")


@kafka_only
def test_a_stalled_node_gives_no_stale_answer_and_commits_nothing(new_weir):
    first, stalled = start_nodes(new_weir, 2, SHORT_SESSION)
    create_totals(first)
    visit_all(first)
    first.sync()
    owner = owners(first, "totals")
    visits = first.read(first.topic("visits"))
    page = next(each.key.decode() for each in visits if owner[each.partition] == host(stalled))

    stalled.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        try:
            visit_all(first)
            first.sync()
            assert totals(first) == dict.fromkeys(PAGES, 2)
            # These wait in its socket, so they are the first that it sees when it wakes.
            sql = f"SELECT n FROM totals WHERE page = '{page}';"
            answers = [pool.submit(stalled.rows, sql) for _ in range(4)]
            assert totals(first)[page] == 2
        finally:
            stalled.process.send_signal(signal.SIGCONT)
    assert [answer.result() for answer in answers] == [[(2,)]] * 4

    await_group(first, stalled)
    visit_all(stalled)
    stalled.sync()
    changes = decoded(first.read(first.topic("TOTALS")))
    assert compacted(changes) == dict.fromkeys(PAGES, (3,))
    assert set(Counter(changes).values()) == {1}


@kafka_only
def test_windows_stay_open_for_the_idle_partitions_of_a_dead_node(new_weir):
    first, victim = start_nodes(
        new_weir, 2, SHORT_SESSION | {"weir.partition.idle.timeout.ms": 2000}
    )
    first.execute(f"""
        CREATE STREAM visits (page STRING) WITH
          (KAFKA_TOPIC='{first.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});
        CREATE TABLE finals AS SELECT page, COUNT(*) AS n FROM visits
          WINDOW TUMBLING (SIZE 1 SECOND, GRACE PERIOD 0 SECONDS) GROUP BY page EMIT FINAL;""")

    def send(timestamp, partitions):
        visits = [record(None, {"page": p}, timestamp, i) for p in PAGES for i in partitions]
        first.produce(first.topic("visits"), visits)

    def await_finals(count):
        wait_for(lambda: len(first.read(first.topic("FINALS"))) >= count, "the windows to close")

    # This window closes only once the other partitions are idle.
    send(0, [0])
    send(1000, [0])
    await_finals(len(PAGES))

    victim.kill()
    time.sleep(TRUSTED_SECONDS)
    send(2000, range(PARTITIONS))
    send(3000, range(PARTITIONS))
    await_finals(3 * len(PAGES))
    finals = compacted(decoded(first.read(first.topic("FINALS")), window_bytes=8))
    assert {page: finals[page, 2000] for page in PAGES} == dict.fromkeys(PAGES, (PARTITIONS,))


@pytest.mark.parametrize("broker", ["embedded"], indirect=True)
def test_a_long_changelog_is_loaded_in_bulk(new_weir, tmp_path):
    weir = new_weir()
    weir.start()
    weir.execute("""
        CREATE STREAM seeds (n INT, sign INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON', PARTITIONS=1);
        CREATE STREAM spread AS SELECT EXPLODE(GENERATE_SERIES(n, n + 999)) AS k, sign FROM seeds;
        CREATE TABLE sums AS SELECT k, SUM(sign) AS total FROM spread GROUP BY k;""")

    def add(sign):
        weir.send("s", [{"n": n * 1000, "sign": sign} for n in range(105)])
        weir.sync()

    def check(total):
        weir.sync()
        assert weir.rows(f"SELECT k FROM sums WHERE total <> {total};") == []
        assert weir.rows("SELECT k FROM sums WHERE k IN (0, 104999);") == [(0,), (104_999,)]

    add(1)
    weir.stop()
    shutil.copytree(weir.data / "state", tmp_path / "older")
    weir.start()
    add(2)
    weir.stop()
    shutil.rmtree(weir.data / "state")
    shutil.copytree(tmp_path / "older", weir.data / "state")
    weir.start()
    check(3)
    assert 0 not in replay_starts(weir.log)
    weir.wipe_state()
    check(3)
