"""Statements outlast a server, mean the same on replay, and are ordered among servers."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from harness import wait_for
from server import RawRecord, Rejected, ServerFault


def command_topic(weir):
    return f"_weir-{weir.settings['ksql.service.id']}-commands"


def types(weir):
    return sorted(weir.execute("SHOW TYPES;")[0]["types"])


def append_commands(weir, *changes):
    """Stop the server, and append changed copies of its last command as another service."""
    topic, service = command_topic(weir), weir.settings["ksql.service.id"]
    last = json.loads(weir.read(topic)[-1].value)
    weir.settings["ksql.service.id"] = f"other_{service}"
    weir.restart()
    weir.send(topic, [last | change for change in changes], partition=0)
    weir.stop()
    weir.settings["ksql.service.id"] = service


def test_replay_ignores_changed_defaults_and_misses_no_row(weir):
    topic = weir.topic("in")
    weir.execute(f"""
        CREATE STREAM a (k STRING KEY, n INT)
          WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS=1);
        INSERT INTO a VALUES ('before', 1);
        SET 'auto.offset.reset'='latest';
        CREATE STREAM b AS SELECT * FROM a;
        PAUSE ALL;
        INSERT INTO a VALUES ('after', 2);""")
    sink = weir.topic("B")
    weir.kill()
    weir.settings |= {
        "ksql.persistence.default.format.key": "JSON",
        "ksql.persistence.wrap.single.values": "false",
        "ksql.output.topic.name.prefix": "changed_",
    }
    weir.start()
    weir.execute("RESUME ALL;")
    weir.sync()
    assert [(record.key, record.value) for record in weir.read(sink)] == [(b"after", b'{"N":2}')]


def test_a_record_that_lost_its_race_is_void(weir):
    weir.execute("CREATE TYPE a AS INT;")
    append_commands(
        weir,
        {"base": -1, "statement": "CREATE TYPE late AS INT;"},
        {"base": 0, "statement": "CREATE TYPE b AS INT;"},
    )
    weir.start()
    assert types(weir) == ["A", "B"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"base": 0, "statement": "DROP STREAM nowhere;"}, "DROP STREAM nowhere"),
        ({"base": 0, "version": 99}, "format version 99"),
    ],
    ids=["does not plan", "too new"],
)
def test_a_command_that_cannot_be_replayed_stops_the_start(weir, change, cause):
    weir.execute("CREATE TYPE a AS INT;")
    append_commands(weir, change)
    with pytest.raises(ServerFault, match="status 1"):
        weir.start()
    assert "offset 1" in weir.log
    assert cause in weir.log

    weir.settings["weir.commands.skip"] = "1"
    weir.start()
    weir.execute("CREATE TYPE b AS INT;")
    assert types(weir) == ["A", "B"]


@pytest.mark.parametrize("broker", ["kafka"], indirect=True)
def test_two_servers_agree_on_one_order(weir, new_weir):
    servers = [weir, new_weir()]
    servers[1].start()

    def create(server):
        won = []
        for n in range(15):
            with suppress(Rejected):
                won += server.execute(f"CREATE TYPE t{n} AS INT;")
        return won

    with ThreadPoolExecutor() as pool:
        won = [entity for entities in pool.map(create, servers) for entity in entities]
    assert len(won) == 15
    last = max(entity["commandSequenceNumber"] for entity in won)
    for server in servers:
        body = {"ksql": "SHOW TYPES;", "commandSequenceNumber": last}
        assert len(server.call("POST", "/ksql", body)[0]["types"]) == 15


@pytest.mark.parametrize("broker", ["kafka"], indirect=True)
def test_a_running_server_that_meets_a_bad_command_says_so(weir, new_weir):
    other = new_weir({"ksql.service.id": f"other_{weir.settings['ksql.service.id']}"})
    other.start()
    assert weir.call("GET", "/healthcheck")["isHealthy"]
    other.produce(command_topic(weir), [RawRecord(None, b"not a command", 1)])
    wait_for(lambda: "stopped following" in weir.log, "the error")
    with pytest.raises(ServerFault, match="503"):
        weir.call("GET", "/healthcheck")
    with pytest.raises(ServerFault, match="offset 0"):
        weir.execute("CREATE TYPE a AS INT;")
    assert types(weir) == []
