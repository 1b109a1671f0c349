"""Avro under a Schema Registry, against bytes that fastavro writes and reads."""

import base64
import io
import json
import ssl
import struct
import subprocess
from datetime import UTC, datetime
from decimal import Decimal

import fastavro
import pytest

from harness import wait_for
from registry import Registry, Schema
from server import RawRecord, Rejected, ServerFault, free_port

embedded_only = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


class StrictRegistry(Registry):
    """One that can be down, want a password, and refuse changes."""

    def __init__(self):
        super().__init__()
        self.outage = None
        self.user_info = None
        self.frozen = set()
        registry = self

        class Guard(self._http.RequestHandlerClass):
            def parse_request(self):
                parsed = super().parse_request()
                wanted = "Basic " + base64.b64encode((registry.user_info or "").encode()).decode()
                if parsed and registry.user_info and self.headers["Authorization"] != wanted:
                    self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    self.send_error(401)
                    return False
                return parsed

        self._http.RequestHandlerClass = Guard

    def use_tls(self, context):
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def handle(self, method, path, body):
        if self.outage:
            return self.outage, {}
        if path[0] == "compatibility" and path[2] in self.frozen:
            return 200, {"is_compatible": False, "messages": ["NAME_MISMATCH"]}
        return super().handle(method, path, body)

    def add(self, subject, schema, references=()):
        return self.register(subject, Schema("AVRO", json.dumps(schema), references))

    def read(self, data):
        schema = json.loads(self.schemas[struct.unpack_from(">bI", data)[1]].text)
        return fastavro.schemaless_reader(io.BytesIO(data[5:]), schema)


@pytest.fixture
def registry():
    with StrictRegistry() as running:
        yield running


@pytest.fixture
def weir(new_weir, registry):
    server = new_weir({"ksql.schema.registry.url": registry.url})
    server.start()
    return server


def record_type(name, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": field, "type": kind} for field, kind in fields.items()],
    }


def framed(schema_id, schema, datum):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, datum)
    return struct.pack(">bI", 0, schema_id) + body.getvalue()


def send(weir, topic, *values):
    weir.produce(topic, [RawRecord(None, value, 1000, []) for value in values])


def query_named(weir, part):
    return next(q for q in weir.execute("SHOW QUERIES;")[0]["queries"] if part in q["id"])


V1 = record_type("Order", id="int", item="string")
V2 = record_type("Order", notes={"type": "array", "items": "string"}, item="string", id="long")


def test_a_query_waits_for_the_registry_and_skips_nothing(weir, registry):
    orders = weir.topic("orders")
    first = registry.add(f"{orders}-value", V1)
    weir.execute(f"""
        CREATE STREAM orders WITH (KAFKA_TOPIC='{orders}', VALUE_FORMAT='AVRO', PARTITIONS=1);
        CREATE STREAM copied AS SELECT * FROM orders;
        CREATE STREAM plain (n INT)
          WITH (KAFKA_TOPIC='{weir.topic("plain")}', VALUE_FORMAT='JSON', PARTITIONS=1);
        CREATE STREAM other AS SELECT * FROM plain;""")
    second = registry.add(f"{orders}-value", V2)
    registry.outage = 503
    send(
        weir,
        orders,
        framed(first, V1, {"id": 1, "item": "a"}),
        framed(second, V2, {"id": 2, "item": "b", "notes": ["x"]}),
        framed(999, V1, {"id": 0, "item": "of no known schema"}),
        b"not framed",
        framed(first, V1, {"id": 3, "item": "c"}),
    )

    def waits_with(cause):
        errors = query_named(weir, "COPIED")["queryErrors"]
        return errors and f"schema {second}" in str(errors) and cause in str(errors)

    wait_for(lambda: waits_with("503"), "the cause")
    weir.send(weir.topic("plain"), [{"n": 1}])
    wait_for(lambda: weir.read(weir.topic("OTHER")), "the other query")
    # A proxy's 404 does not say that the schema is unknown.
    registry.outage = 404
    wait_for(lambda: waits_with("404"), "the new cause")
    assert query_named(weir, "COPIED")["counters"]["badRecords"] == 0

    weir.restart()
    assert [f["name"] for f in describe(weir, "orders")] == ["ID", "ITEM"]
    wait_for(lambda: query_named(weir, "COPIED")["queryErrors"], "the wait after a restart")
    with pytest.raises((Rejected, ServerFault), match=r"gave up waiting for schema \d+: .*404"):
        weir.rows("SELECT * FROM orders;", {"weir.pull.wait.ms": 0})
    registry.outage = None
    wait_for(lambda: len(weir.read(weir.topic("COPIED"))) >= 3, "the rows")
    weir.sync()
    assert [registry.read(r.value) for r in weir.read(weir.topic("COPIED"))] == [
        {"ID": 1, "ITEM": "a"},
        {"ID": 2, "ITEM": "b"},
        {"ID": 3, "ITEM": "c"},
    ]
    query = query_named(weir, "COPIED")
    assert (query["queryErrors"], query["counters"]["badRecords"]) == ([], 2)

    registry.register("late", Schema("AVRO", json.dumps(V1)), 999)
    send(weir, orders, framed(999, V1, {"id": 4, "item": "known by now"}))
    weir.sync()
    assert registry.read(weir.read(weir.topic("COPIED"))[-1].value)["ID"] == 4


def describe(weir, name):
    return weir.execute(f"DESCRIBE {name};")[0]["sourceDescription"]["fields"]


@embedded_only
def test_every_type_is_read_and_written_in_a_given_schema(weir, registry):
    place = record_type("geo.Place", city="string")
    registry.add("place", place)
    money = {"type": "fixed", "name": "Money", "size": 6, "logicalType": "decimal"}
    fields = {
        "price": money | {"precision": 10, "scale": 2},
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "suit": {"type": "enum", "name": "Suit", "symbols": ["HEARTS", "CLUBS"]},
        "either": ["null", "long", "string"],
        "counts": {"type": "map", "values": ["int", "null"]},
        "ratio": "float",
        "raw": "bytes",
    }
    schema_id = registry.add(
        "all", record_type("All", **fields, place="geo.Place"), (("geo.Place", "place", 1),)
    )
    whole = record_type("All", **fields, place=place)
    datum = {
        "price": Decimal("-12.50"),
        "at": datetime(2024, 1, 2, tzinfo=UTC),
        "suit": "CLUBS",
        "either": "é",
        "counts": {"a": -1, "b": None},
        "ratio": 0.5,
        "raw": b"\xff",
        "place": {"city": "Oslo"},
    }
    given = f"VALUE_FORMAT='AVRO', VALUE_SCHEMA_ID={schema_id}"
    weir.execute(f"""
        CREATE STREAM s WITH (KAFKA_TOPIC='s', PARTITIONS=1, {given});
        CREATE STREAM same WITH (KAFKA_TOPIC='same', {given}) AS SELECT * FROM s;
        CREATE STREAM own WITH (KAFKA_TOPIC='own') AS SELECT * FROM s;""")
    send(weir, "s", framed(schema_id, whole, datum))
    weir.sync()
    assert weir.read("same")[0].value == framed(schema_id, whole, datum)
    assert registry.subjects["same-value"] == [schema_id]
    assert registry.read(weir.read("own")[0].value) == datum | {
        "either": {"long": None, "string": "é"},
        "counts": [{"key": "a", "value": -1}, {"key": "b", "value": None}],
    }
    with pytest.raises(Rejected, match="`price`: the schema allows no NULL"):
        weir.execute("INSERT INTO s (`suit`) VALUES ('CLUBS');")


@embedded_only
def test_statements_register_and_remove_subjects(weir, registry):
    create = """
        CREATE STREAM page_views (a INT KEY, b INT KEY, url STRING)
          WITH (KAFKA_TOPIC='views', FORMAT='AVRO', PARTITIONS=1);
        CREATE STREAM inferred WITH (KAFKA_TOPIC='views', FORMAT='AVRO');"""
    with pytest.raises(Rejected, match="NOWHERE"):
        weir.execute(create + "CREATE STREAM t AS SELECT * FROM nowhere;")
    assert not registry.subjects

    weir.execute(create + "INSERT INTO page_views VALUES (1, 2, '/');")
    key_id = registry.subjects["views-key"][0]
    assert json.loads(registry.schemas[key_id].text)["name"] == "PageViewsKey"
    assert weir.rows("SELECT * FROM inferred;") == [({"A": 1, "B": 2}, "/")]
    weir.execute(f"ASSERT SCHEMA SUBJECT 'views-key' ID {key_id}; ASSERT NOT EXISTS SCHEMA ID 77;")
    with pytest.raises(Rejected, match="does not exist"):
        weir.execute(f"ASSERT SCHEMA SUBJECT 'views-value' ID {key_id} TIMEOUT 1 MILLISECONDS;")

    registry.add("taken-value", V1)
    registry.frozen.add("taken-value")
    with pytest.raises(Rejected, match=r"incompatible with an earlier schema.*NAME_MISMATCH"):
        weir.execute("CREATE STREAM t WITH (KAFKA_TOPIC='taken') AS SELECT * FROM inferred;")
    assert "taken" not in str(weir.execute("SHOW TOPICS;"))

    weir.execute("DROP STREAM inferred; DROP STREAM page_views DELETE TOPIC;")
    assert list(registry.subjects) == ["taken-value"]

    registry.outage = 500
    with pytest.raises(ServerFault, match=r"503.*Schema Registry is unavailable"):
        weir.execute(create)


@embedded_only
def test_equal_keys_of_different_schemas_join(weir, registry):
    ids = [registry.add("users-key", "string"), registry.add("other", ["null", "string"])]
    weir.execute("""
        CREATE TABLE users (id STRING PRIMARY KEY, n INT)
          WITH (KAFKA_TOPIC='users', KEY_FORMAT='AVRO', VALUE_FORMAT='JSON', PARTITIONS=3);
        CREATE STREAM clicks (id STRING KEY, m INT)
          WITH (KAFKA_TOPIC='clicks', KEY_FORMAT='AVRO', VALUE_FORMAT='JSON', PARTITIONS=3);
        CREATE STREAM joined AS SELECT c.id, n, m FROM clicks c JOIN users u ON c.id = u.id;""")
    for topic, schema_id, schema, time in [
        ("users", ids[0], "string", 1),
        ("clicks", ids[1], ["null", "string"], 2),
    ]:
        keys = [framed(schema_id, schema, f"user {i}") for i in range(20)]
        weir.produce(topic, [RawRecord(key, b'{"n": 1, "m": 2}', time, []) for key in keys])
        weir.sync()
    assert len(weir.read(weir.topic("JOINED"))) == 20


@embedded_only
def test_passwords_tls_and_a_second_url(new_weir, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=sr"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    registry = StrictRegistry()
    registry.use_tls(context)
    registry.user_info = "ann:s3:cr@t"
    registry.add("orders-value", V1)

    trust = {"ssl.truststore.location": certificate, "ssl.truststore.type": "PEM"}
    user = {"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": "ann:s3:cr@t"}
    with registry:
        for settings, refusal in [
            (trust | user | {"url": f"http://127.0.0.1:{free_port()}, {registry.url}"}, None),
            (trust | {"url": registry.url.replace("//", "//ann:s3%3Acr%40t@")}, None),
            (trust | {"url": registry.url}, "401"),
            (user | {"url": registry.url}, "certificate"),
        ]:
            weir = new_weir({f"ksql.schema.registry.{k}": v for k, v in settings.items()})
            weir.start()
            if refusal:
                with pytest.raises((Rejected, ServerFault), match=refusal):
                    weir.execute("ASSERT SCHEMA SUBJECT 'orders-value';")
            else:
                weir.execute("ASSERT SCHEMA SUBJECT 'orders-value';")
            shown = weir.log + str(weir.execute("SHOW PROPERTIES;"))
            assert "s3:cr" not in shown and "s3%3A" not in shown and "means nothing" not in shown
            weir.stop()


@embedded_only
def test_a_format_without_a_registry_names_the_setting(new_weir):
    weir = new_weir()
    weir.start()
    with pytest.raises(Rejected, match=r"ksql\.schema\.registry\.url"):
        weir.execute("CREATE STREAM s (a INT) WITH (KAFKA_TOPIC='s', FORMAT='AVRO', PARTITIONS=1);")
