"""weir's Protobuf reader and writer against Google's, on random messages."""

import json
import random
import struct

import pytest

from protobuf_format import ProtobufCodec
from registry import Registry, Schema
from server import RawRecord

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

INTEGER_RANGES = {
    "int32": (-(2**31), 2**31),
    "sint32": (-(2**31), 2**31),
    "sfixed32": (-(2**31), 2**31),
    "uint32": (0, 2**32),
    "fixed32": (0, 2**32),
    "int64": (-(2**63), 2**63),
    "sint64": (-(2**63), 2**63),
    "sfixed64": (-(2**63), 2**63),
    "uint64": (0, 2**63),
    "fixed64": (0, 2**63),
    "google.protobuf.UInt32Value": (0, 2**32),
    "google.protobuf.Timestamp": (-(10**13), 10**13),
    "google.type.Date": (-700_000, 2_000_000),
    "google.type.TimeOfDay": (0, 86_400_000),
}
CHOICES = {
    "bool": [False, True],
    "float": [0.0, -1.5, 2.0**100],
    "double": [0.0, 0.1, -1e300],
    "string": ["", "a", "é😀", "x" * 200],
    "google.protobuf.StringValue": ["", "a"],
    "Level": ["LOW", "HIGH", "BELOW"],
    "Inner": [{"n": None, "words": []}, {"n": 0, "words": ["", "y" * 200]}],
}
KINDS = [*INTEGER_RANGES, *CHOICES]


def schema_text(syntax):
    single = "optional" if syntax == "proto2" else ""
    fields = "".join(
        f"""{single} {kind} plain{i} = {i + 1};
            optional {kind} optional{i} = {i + 100};
            repeated {kind} repeated{i} = {i + 100_000};"""
        for i, kind in enumerate(KINDS)
    )
    return f"""syntax = "{syntax}";
        import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
        import "google/type/date.proto"; import "google/type/timeofday.proto";
        message All {{ {fields} oneof pick {{ int32 number = 50; Inner inner = 51; }} }}
        message Inner {{ optional sint32 n = 1; repeated string words = 2; }}
        enum Level {{ LOW = 0; HIGH = 300; BELOW = -1; }}"""


def random_message(chance):
    def value(kind):
        if kind in CHOICES:
            return chance.choice(CHOICES[kind])
        # Shifting gives numbers of every length.
        return chance.randrange(*INTEGER_RANGES[kind]) >> chance.randrange(64)

    message = {"pick_0": chance.choice([None, {"number": 0}, {"inner": value("Inner")}])}
    for i, kind in enumerate(KINDS):
        message[f"plain{i}"] = chance.choice([None, value(kind)])
        message[f"optional{i}"] = chance.choice([None, value(kind)])
        message[f"repeated{i}"] = [value(kind) for _ in range(chance.randrange(3))]
    return message


@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_values_and_bytes_are_googles(syntax, new_weir):
    chance = random.Random(1)
    google = ProtobufCodec(schema_text(syntax), {}, [0])
    bodies = [google.encode(random_message(chance)) for _ in range(100)]
    # Two messages in a row are one, in which the second's fields are merged into the first's.
    bodies += [first + second for first, second in zip(bodies[:50], bodies[50:], strict=True)]
    messages = [google.decode(body) for body in bodies]

    with Registry() as registry:
        schema_id = registry.register("input-value", Schema("PROTOBUF", schema_text(syntax)))
        frame = struct.pack(">xix", schema_id)
        weir = new_weir({"ksql.schema.registry.url": registry.url})
        weir.start()
        weir.create_topic("input", 1)
        weir.produce("input", [RawRecord(None, frame + body, 1, []) for body in bodies])
        weir.execute(f"""
            CREATE STREAM input WITH (KAFKA_TOPIC='input', VALUE_FORMAT='PROTOBUF',
                                      VALUE_SCHEMA_ID={schema_id});
            CREATE STREAM as_json WITH (KAFKA_TOPIC='json', VALUE_FORMAT='JSON')
              AS SELECT * FROM input;
            CREATE STREAM again WITH (KAFKA_TOPIC='again', VALUE_SCHEMA_ID={schema_id})
              AS SELECT * FROM input;""")
        weir.sync()

    assert [json.loads(record.value) for record in weir.read("json")] == messages
    assert [record.value for record in weir.read("again")] == [
        frame + google.encode(message) for message in messages
    ]
