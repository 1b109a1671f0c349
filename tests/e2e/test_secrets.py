"""Secrets stay inside, and a request cannot turn the server against its host or another."""

import json
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from harness import TIMEOUT_SECONDS
from server import Rejected, free_port

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

SECRET = "hunter2"
PETS = "CREATE STREAM pets (name STRING) WITH (KAFKA_TOPIC='pets', FORMAT='JSON', PARTITIONS=1);"


def post(weir, sql, path="/ksql", **fields):
    body = {"ksql": sql} | fields
    return httpx.post(weir.url + path, json=body, verify=False, timeout=TIMEOUT_SECONDS)


def test_configured_secrets_are_nowhere_to_be_seen(new_weir):
    weir = new_weir(
        {
            "weir.log.level": "debug",
            "weir.cluster.secret": SECRET * 3,
            "sasl.jaas.config": f'PlainLoginModule required username="u" password="{SECRET}";',
            "ksql.streams.producer.sasl.password": SECRET,
            "sasl.oauthbearer.client.secret": SECRET,
            "ssl.truststore.password": SECRET,
            "ksql.connect.url": f"http://user:{SECRET}@127.0.0.1:{free_port()}",
            "ksql.schema.registry.url": f"http://user:{SECRET}@127.0.0.1:{free_port()}",
            "ksql.schema.registry.basic.auth.user.info": f"user:{SECRET}",
            "ksql.schema.registry.ssl.key.password": SECRET,
        }
    )
    weir.start()
    own = {"my.api.token": SECRET}
    seen = json.dumps(weir.execute(PETS + "CREATE STREAM copy AS SELECT * FROM pets;", own))
    for sql in (
        "SHOW PROPERTIES;",
        "SHOW QUERIES EXTENDED; DESCRIBE copy EXTENDED;",
        "SHOW CONNECTORS;",
        f"SET 'my.api.token'='{SECRET}';",
    ):
        seen += post(weir, sql, streamsProperties=own).text
    seen += str(weir.read(f"_weir-{weir.settings['ksql.service.id']}-commands"))
    assert "[hidden]" in seen
    assert "CREATE STREAM copy" in seen
    assert SECRET not in seen + weir.log


def test_an_error_does_not_quote_a_secret(weir):
    for sql in (
        f"CREATE SINK CONNECTOR c WITH ('connection.password'='{SECRET}');",
        f"CREATE SINK CONNECTOR c WITH ('connection.password' '{SECRET}');",
        f"CRATE SINK CONNECTOR c WITH (\"aws.secret.access.key\"='{SECRET}');",
        f"CREATE SINK CONNECTOR c WITH ('connection.password'='{SECRET}",
        f"CREATE SINK CONNECTOR c WITH ('url'='jdbc:mysql://db/x?password={SECRET}', 'a'=NULL);",
        f"CREATE SINK CONNECTOR c WITH ('uri'='mongodb://u:{SECRET}@db'); DROP STREAM;",
        f"DROP STREAM; CREATE SINK CONNECTOR c WITH ('api_key'='{SECRET}');",
        "CREATE SINK CONNECTOR c WITH ('password'='${word}');",
        f"SET 'sasl.password'='{SECRET}';",
        f"SET 'sasl.password'={SECRET};",
        f"ALTER SYSTEM 'ssl.key.password'='{SECRET}';",
        f"DEFINE db_password='{SECRET}'; DESCRIBE nothing;",
    ):
        for path in ("/ksql", "/query"):
            for properties in ({}, {"ssl.key.password": SECRET}):
                variables = {"word": SECRET}
                reply = post(weir, sql, path, sessionVariables=variables, properties=properties)
                assert reply.status_code == 400, sql
                assert SECRET not in reply.text
    broken = f'{{"ksql": "", "properties": {{"sasl.password": "{SECRET}\n"}}}}'
    assert SECRET not in httpx.post(f"{weir.url}/ksql", content=broken).text + weir.log


@pytest.mark.parametrize(
    "value",
    [
        f"jdbc:pg://u:{SECRET}@db",
        f"jdbc:sqlserver://db;pwd={SECRET}",
        f"jdbc:oracle:thin:u/{SECRET}@db",
        f"Authorization: Bearer {SECRET}",
        f"https://db?apikey={SECRET}&x=1",
    ],
)
def test_a_connectors_secrets_reach_connect_and_do_not_come_back(new_weir, value):
    configs = []

    class Worker(BaseHTTPRequestHandler):
        def answer(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_POST(self):
            given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            configs.append(given["config"])
            if given["name"] == "BAD":
                self.answer(400, {"message": f"cannot log in with {SECRET}"})
            else:
                self.answer(201, given | {"type": "sink", "tasks": []})

        def do_GET(self):
            failed = {"id": 0, "state": "FAILED", "trace": f"denied: {configs[0]}"}
            parts = {"name": "C", "config": configs[0], "connector": failed, "tasks": [failed]}
            self.answer(200, parts | {"C": {"topics": []}})

    with HTTPServer(("127.0.0.1", 0), Worker) as worker:
        threading.Thread(target=worker.serve_forever, args=(0.01,), daemon=True).start()
        weir = new_weir({"ksql.connect.url": f"http://127.0.0.1:{worker.server_port}"})
        weir.start()
        config = f"WITH ('target'='{value}', 'topics'='pets');"
        replies = [post(weir, f"CREATE SINK CONNECTOR {name} {config}") for name in ("c", "bad")]
        replies.append(post(weir, "DESCRIBE CONNECTOR c;"))
        worker.shutdown()
    assert [reply.status_code for reply in replies] == [200, 400, 200]
    assert SECRET in configs[0]["target"]
    assert replies[0].json()[0]["info"]["config"]["topics"] == "pets"
    assert "denied" in replies[2].text
    assert SECRET not in "".join(reply.text for reply in replies) + weir.log


def test_a_request_cannot_reach_a_file_or_another_host(new_weir, tmp_path):
    weir = new_weir({"weir.cluster.secret": SECRET * 3})
    weir.start()
    weir.execute(PETS + "INSERT INTO pets VALUES ('rex');")
    script = tmp_path / "script.sql"
    script.write_text("DROP STREAM pets;")
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        address = f"127.0.0.1:{decoy.getsockname()[1]}"
        refused = {
            "bootstrap.servers": address,
            "ksql.streams.bootstrap.servers": address,
            "ksql.connect.url": f"http://{address}",
            "ksql.schema.registry.url": f"http://{address}",
            "ksql.streams.consumer.sasl.oauthbearer.token.endpoint.url": f"http://{address}",
            "sasl.jaas.config": "PlainLoginModule required;",
            "producer.security.protocol": "SSL",
            "ssl.truststore.location": script,
            "ksql.schema.registry.ssl.keystore.location": script,
            "ksql.queries.file": script,
            "weir.authentication.file": script,
            "authentication.skip.paths": "*",
            "access.control.allow.origin": "*",
            # Even the right value, or a client could guess at it.
            "weir.cluster.secret": SECRET * 3,
        }
        for name, value in refused.items():
            for route, sql in ((weir.execute, "SHOW TYPES;"), (weir.query, "SELECT * FROM pets;")):
                with pytest.raises(Rejected, match="only in the server's configuration"):
                    route(sql, {name: str(value)})
            with pytest.raises(Rejected, match="only in the server's configuration"):
                weir.execute(f"SET '{name}'='{value}';")
        ignored = {"producer.bootstrap.servers": address, "plugin.library.paths": str(script)}
        weir.execute("CREATE STREAM copy AS SELECT * FROM pets;", ignored)
        weir.sync()
        assert select.select([decoy], [], [], 0)[0] == []
    with pytest.raises(Rejected, match="RUN SCRIPT is for the CLI"):
        weir.execute(f"RUN SCRIPT '{script}';")

    zone = tmp_path / "zone"
    with open("/usr/share/zoneinfo/Asia/Tokyo", "rb") as tokyo:
        zone.write_bytes(tokyo.read())
    hour = "SELECT FORMAT_TIMESTAMP(FROM_UNIXTIME(0), 'HH', {} + SUBSTRING(name, 9)) FROM pets;"
    assert weir.rows(hour.format("'Asia/Tokyo'")) == [("09",)]
    for name in (zone, f"file:{zone}", f"../../..{zone}"):
        assert weir.rows(hour.format(f"'{name}'")) == [(None,)]
