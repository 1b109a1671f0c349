"""Servers of one service that reach each other over TLS, past the users' login."""

import subprocess

from harness import record, wait_for
from nodes import PARTITIONS, kafka_only
from server import ServerFault, free_port
from stores import store_settings

pytestmark = kafka_only


def test_a_pull_query_is_forwarded_only_with_the_secret(new_weir, binary, stores, tmp_path):
    subprocess.run([binary, "user", "add", tmp_path / "users", "ada"], input=b"sesame", check=True)
    settings = {
        "authentication.method": "BASIC",
        "weir.authentication.file": tmp_path / "users",
        "weir.cluster.secret": "known-to-all-the-nodes",
        "ssl.client.authentication": "REQUIRED",
        "ksql.ssl.keystore.alias.external": "server",
        "ksql.ssl.keystore.alias.internal": "client",
    }
    settings |= store_settings("keystore", stores / "both.jks")
    settings |= store_settings("truststore", stores / "trust.p12")
    nodes = [new_weir(settings), new_weir(settings)]
    for node in nodes:
        port = free_port()
        node.more_listeners = [f"https://127.0.0.1:{port}"]
        node.settings["ksql.advertised.listener"] = f"https://localhost:{port}"
        node.login = "ada:sesame"
        node.start()
    first, second = nodes

    def both_own_slots():
        hosts = first.call("GET", "/clusterStatus")["clusterStatus"].values()
        return sum(bool(host["slots"]) for host in hosts) == 2

    wait_for(both_own_slots, "the nodes to share the slots")
    first.execute(f"""
        CREATE STREAM visits (k STRING KEY, page STRING) WITH
          (KAFKA_TOPIC='{first.topic("visits")}', VALUE_FORMAT='JSON', PARTITIONS={PARTITIONS});
        CREATE TABLE totals AS SELECT k, COUNT(*) AS n FROM visits GROUP BY k;""")
    first.produce(first.topic("visits"), [record(f"k{i}", {"page": "p"}, i) for i in range(100)])
    second.sync()
    for node in nodes:
        assert len(node.rows("SELECT * FROM totals;")) == 100

    second.settings["weir.cluster.secret"] = "known-to-this-node-alone"
    second.restart()

    def is_refused():
        try:
            second.rows("SELECT * FROM totals;", {"weir.pull.wait.ms": 500})
        except ServerFault as fault:
            return "same weir.cluster.secret" in str(fault)
        return False

    wait_for(is_refused, "a refusal that names the secret")
