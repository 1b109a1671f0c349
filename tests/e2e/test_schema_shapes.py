"""What each construct of a JSON or Protobuf schema becomes, and which schemas are refused."""

import json
import struct
from itertools import count

import pytest

from registry import Registry, Schema
from schema_text import describe
from server import RawRecord, Rejected

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


class Streams:
    def __init__(self, weir, registry):
        self.weir = weir
        self.registry = registry
        self.numbers = count()

    def declare(self, schema, more=""):
        """A new stream with that schema: its name, its properties and its frame."""
        name = f"S{next(self.numbers)}"
        schema_id = self.registry.register(f"{name}-value", schema)
        value_format = "JSON_SR" if schema.kind == "JSON" else schema.kind
        properties = f"VALUE_FORMAT='{value_format}', VALUE_SCHEMA_ID={schema_id}{more}"
        self.weir.execute(
            f"CREATE STREAM {name} WITH (KAFKA_TOPIC='{name}', PARTITIONS=1, {properties});"
        )
        return name, properties, struct.pack(">xi", schema_id)

    def copy(self, schema, bodies, more=""):
        """The inferred columns, the rows as JSON, and the rows written in the schema again."""
        name, properties, frame = self.declare(schema, more)
        self.weir.produce(name, [RawRecord(None, frame + body, 1, []) for body in bodies])
        self.weir.execute(f"""
            CREATE STREAM {name}J WITH (KAFKA_TOPIC='{name}J', VALUE_FORMAT='JSON')
              AS SELECT * FROM {name};
            CREATE STREAM {name}A WITH (KAFKA_TOPIC='{name}A', {properties})
              AS SELECT * FROM {name};""")
        self.weir.sync()
        return (
            describe(self.weir.execute(f"DESCRIBE {name};")[0]["sourceDescription"]["fields"]),
            [record.value.decode() for record in self.weir.read(f"{name}J")],
            [record.value.removeprefix(frame) for record in self.weir.read(f"{name}A")],
        )


@pytest.fixture
def streams(new_weir):
    with Registry() as registry:
        weir = new_weir({"ksql.schema.registry.url": registry.url})
        weir.start()
        yield Streams(weir, registry)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
TREE, FLAG = {"$ref": "#/$defs/tree"}, {"$ref": "flag.json"}
ENTRY = {"properties": {"key": STRING, "value": INTEGER}}
FIRST, SECOND = "connect_union_field_0", "connect_union_field_1"
# A property's schema, its SQL type, its value in a record, and its value in SQL.
JSON_SHAPES = [
    ({"type": ["null", "number"]}, "DOUBLE", None, None),
    ({"oneOf": [{"const": "a"}, {"enum": ["b"]}]}, "STRING", "a", "a"),
    (TREE, "STRUCT<`n` INTEGER>", {"n": 1}, {"n": 1}),
    (
        {"allOf": [FLAG, {"properties": {"y": STRING}}]},
        "STRUCT<`x` BOOLEAN, `y` STRING>",
        {"x": True},
        {"x": True, "y": None},
    ),
    (
        {"properties": {"b": STRING | {"connect.index": 1}, "a": STRING | {"connect.index": 0}}},
        "STRUCT<`a` STRING, `b` STRING>",
        {},
        {"a": None, "b": None},
    ),
    ({"type": "object", "additionalProperties": INTEGER}, "MAP<BIGINT>", {"a": 1}, {"a": 1}),
    (
        {"type": "array", "connect.type": "map", "items": ENTRY},
        "MAP<BIGINT>",
        [{"key": "a", "value": 1}, {"key": "b", "value": 2}],
        {"a": 1, "b": 2},
    ),
    (
        {"oneOf": [STRING, NULL, INTEGER]},
        f"STRUCT<`{FIRST}` STRING, `{SECOND}` BIGINT>",
        7,
        {FIRST: None, SECOND: 7},
    ),
    (
        {"anyOf": [FLAG, TREE]},
        f"STRUCT<`{FIRST}` STRUCT<`x` BOOLEAN>, `{SECOND}` STRUCT<`n` INTEGER>>",
        {"n": 1},
        {FIRST: None, SECOND: {"n": 1}},
    ),
]


def test_json_schema_shapes(streams):
    flag = {"properties": {"x": {"$ref": "#/d"}}, "d": {"type": "boolean"}}
    streams.registry.register("flag", Schema("JSON", compact(flag)))
    tree = {"n": INTEGER | {"connect.type": "int16"}, "kids": {"items": TREE}}
    schemas, types, written, read = (
        {f"p{i}": part for i, part in enumerate(parts)} for parts in zip(*JSON_SHAPES, strict=True)
    )
    text = compact({"properties": schemas, "$defs": {"tree": {"properties": tree}}})
    body = compact(written).encode()
    assert streams.copy(Schema("JSON", text, (("common/flag.json", "flag", 1),)), [body]) == (
        ", ".join(f"`{name}` {sql}" for name, sql in types.items()),
        [compact(read)],
        [body],
    )


def test_null_is_written_as_the_json_schema_allows(streams):
    properties = {"id": INTEGER, "unit": STRING | {"default": "kg"}, "note": STRING}
    schema = Schema("JSON", compact({"required": ["id"], "properties": properties}))
    _, rows, bodies = streams.copy(schema, [b"{}", b'{"id":1}'])
    assert len(rows) == 2
    assert bodies == [b'{"id":1,"unit":"kg"}']


@pytest.mark.parametrize("value_format", ["JSON_SR", "PROTOBUF"])
def test_a_generated_schema_gives_its_columns_back(streams, value_format):
    columns = """b BYTES, a ARRAY<DECIMAL(5, 2)>, m MAP<STRING, ARRAY<DATE>>, s STRUCT<t TIME>,
                 a_b TIMESTAMP, ab INT"""
    topic = f"WITH (KAFKA_TOPIC='t', VALUE_FORMAT='{value_format}', PARTITIONS=1)"
    streams.weir.execute(f"""
        CREATE STREAM declared ({columns}) {topic};
        INSERT INTO declared (a, m, ab)
          VALUES (ARRAY[-1.5], MAP('k' := ARRAY[CAST('1970-01-03' AS DATE)]), 1);""")
    streams.weir.execute(f"""
        CREATE STREAM inferred {topic};
        CREATE STREAM json WITH (KAFKA_TOPIC='json', VALUE_FORMAT='JSON')
          AS SELECT a, m FROM inferred;""")
    streams.weir.sync()
    declared, inferred = streams.weir.execute("DESCRIBE declared; DESCRIBE inferred;")
    assert declared["sourceDescription"]["fields"] == inferred["sourceDescription"]["fields"]
    assert [r.value for r in streams.weir.read("json")] == [b'{"A":[-1.50],"M":{"k":[2]}}']


def test_protobuf_indexes_groups_maps_and_bad_records(streams):
    tree = "package base; message Tree { optional bool leaf = 1; repeated Tree kids = 2; }"
    streams.registry.register("tree", Schema("PROTOBUF", tree))
    text = """syntax = "proto2"; package shop; import "tree.proto";
        message First { optional int32 id = 9 [(unknown.rule).max = 3]; }
        message Second { message Inner {
          optional int32 id = 1; optional base.Tree tree = 2; map<int32, string> names = 3;
          repeated group Part = 4 { repeated int32 n = 1; }
        } }"""
    inner = "04 02 00 08 01 12 02 08 01 1a 05 08 07 12 01 61 23 08 02 08 03 24"
    packed = inner.replace("08 02 08 03", "0a 02 02 03")
    bad = ["", "02 04", "00 48", "00 4a 00", "00 0a 05 61", "00 00 00", "00 17", "00 13 08 01"]
    columns, rows, bodies = streams.copy(
        Schema("PROTOBUF", text, (("tree.proto", "tree", 1),)),
        [bytes.fromhex(body) for body in [*bad, packed, "00 48 05"]],
        ", VALUE_SCHEMA_FULL_NAME='shop.Second.Inner'",
    )
    assert columns == (
        "`id` INTEGER, `tree` STRUCT<`leaf` BOOLEAN>, `names` MAP<STRING>,"
        " `part` ARRAY<STRUCT<`n` ARRAY<INTEGER>>>"
    )
    assert rows == [
        '{"id":1,"tree":{"leaf":true},"names":{"7":"a"},"part":[{"n":[2,3]}]}',
        '{"id":5,"tree":null,"names":null,"part":null}',
    ]
    assert bodies == [bytes.fromhex(inner), bytes.fromhex("04 02 00 08 05")]


def test_bad_schemas_are_refused(streams):
    doubling = "".join(
        f"message M{i} {{ optional M{i + 1} a = 1; optional M{i + 1} b = 2; }}" for i in range(40)
    )
    for kind, text, words in [
        ("JSON", "{", "is not valid"),
        ("JSON", "{}", "names no type"),
        ("JSON", '{"type":"text"}', "unknown type 'text'"),
        ("JSON", '{"$ref":"gone.json"}', "refers to 'gone.json'"),
        ("JSON", "[" * 100_000, "nested more than"),
        ("PROTOBUF", "message M { optional int32 a; }", "line 1:29: Missing field number"),
        ("PROTOBUF", "import 'x.proto'; message M { optional X a = 1; }", "reference for x.proto"),
        ("PROTOBUF", "message M { optional bool a = 0; }", "M.a cannot have the number 0"),
        ("PROTOBUF", "enum E { X = 0; }", "has no message"),
        ("PROTOBUF", "message M {" * 100_000, "nested more than"),
        ("PROTOBUF", doubling + "message M40 {}", "unfolds to more than"),
    ]:
        with pytest.raises(Rejected, match=words):
            streams.declare(Schema(kind, text))
