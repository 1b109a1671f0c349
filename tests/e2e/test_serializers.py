"""Confluent's own serializers on both sides of weir, with a real Kafka and a real registry."""

import json
import struct
import subprocess
import tempfile
import urllib.request
from importlib import resources
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from grpc_tools import protoc

from harness import wait_for

pytestmark = pytest.mark.parametrize("broker", ["kafka"], indirect=True)

BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


@pytest.fixture(scope="module")
def registry_url(tmp_path_factory):
    log = tmp_path_factory.mktemp("registry") / "log"
    command = [Path(__file__).parents[2] / "scripts/registry", log]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "scripts/registry has failed"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def is_ready():
                assert process.poll() is None, log.read_text()
                try:
                    with direct.open(f"{url}/subjects", timeout=30):
                        return True
                except OSError:
                    return False

            wait_for(is_ready, "the Schema Registry")
            yield url
        finally:
            process.kill()


class Avro:
    format = "AVRO"
    place = {"type": "record", "name": "Place", "fields": [{"name": "city", "type": "string"}]}
    fields = [
        {"name": "amount", "type": "int"},
        {"name": "size", "type": {"type": "enum", "name": "Size", "symbols": ["S", "L"]}},
        {"name": "tags", "type": {"type": "array", "items": "string"}},
        {"name": "place", "type": place},
    ]
    note = {"name": "note", "type": ["null", "string"], "default": None}
    key = {"type": "record", "name": "Key", "fields": [{"name": "id", "type": "string"}]}
    first = {"type": "record", "name": "Order", "fields": fields}
    second = {"type": "record", "name": "Order", "fields": [note, *fields]}

    @staticmethod
    def writer(schema, registry):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return AvroSerializer(registry, text, conf=BY_TOPIC)

    @staticmethod
    def reader(_, registry):
        return AvroDeserializer(registry, conf=BY_TOPIC)


class JsonSchema:
    format = "JSON_SR"
    fields = {
        "amount": {"type": "integer"},
        "size": {"enum": ["S", "L"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "place": {"type": "object", "properties": {"city": {"type": "string"}}},
    }
    key = {"type": "object", "title": "Key", "properties": {"id": {"type": "string"}}}
    first = {"type": "object", "title": "Order", "properties": fields}
    second = first | {"properties": {"note": {"type": "string"}} | fields}

    @staticmethod
    def writer(schema, registry):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return JSONSerializer(text, registry, conf=BY_TOPIC)

    @staticmethod
    def reader(_, registry):
        return JSONDeserializer(None, schema_registry_client=registry, conf=BY_TOPIC)


class Protobuf:
    format = "PROTOBUF"
    order = """syntax = "proto3";
        package shop;
        message Order {
          %s sint32 amount = 1; Size size = 2; repeated string tags = 3; Place place = 4;
        }
        message Place { string city = 1; }
        enum Size { S = 0; L = 1; }"""
    key = 'syntax = "proto3"; message Key { string id = 1; }'
    first = order % ""
    second = order % "optional string note = 5;"

    @staticmethod
    def message_class(text):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "subject.proto").write_text(text)
            paths = [f"-I{folder}", f"-I{resources.files('grpc_tools') / '_proto'}"]
            output = Path(folder, "descriptors")
            command = ["protoc", *paths, "--include_imports", f"-o{output}", "subject.proto"]
            assert protoc.main(command) == 0, text
            files = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
        pool = descriptor_pool.DescriptorPool()
        for file in files:
            pool.Add(file)
        name = f"{files[-1].package}.{files[-1].message_type[0].name}".lstrip(".")
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))

    @classmethod
    def writer(cls, schema, registry):
        message = cls.message_class(schema)
        serializer = ProtobufSerializer(message, registry, BY_TOPIC)
        return lambda value, context: serializer(json_format.ParseDict(value, message()), context)

    @classmethod
    def reader(cls, schema, _):
        deserializer = ProtobufDeserializer(cls.message_class(schema), BY_TOPIC)
        return lambda data, context: json_format.MessageToDict(
            deserializer(data, context),
            preserving_proto_field_name=True,
            always_print_fields_with_no_presence=True,
        )


class Topics:
    """Writes and reads through one of the classes above."""

    def __init__(self, serde, weir, registry):
        self.serde = serde
        self.weir = weir
        self.registry = registry
        self.kafka = {"bootstrap.servers": weir.settings["bootstrap.servers"]}

    def serialize(self, topic, side, schema, value):
        return self.serde.writer(schema, self.registry)(value, SerializationContext(topic, side))

    def write(self, topic, schema, key, value):
        producer = Producer(self.kafka)
        producer.produce(
            topic,
            self.serialize(topic, "value", schema, value),
            self.serialize(topic, "key", self.serde.key, {"id": key}),
        )
        assert producer.flush(60) == 0

    def read(self, topic, count):
        """Each record's key and value, without the members that are null."""
        self.weir.sync()
        consumer = Consumer(self.kafka | {"group.id": topic, "enable.auto.commit": False})
        try:
            consumer.assign([TopicPartition(topic, 0, 0)])
            records = [wait_for(lambda: consumer.poll(0.1), "a record") for _ in range(count)]
        finally:
            consumer.close()
        return [
            (self.deserialize(topic, "key", r.key()), self.deserialize(topic, "value", r.value()))
            for r in records
        ]

    def deserialize(self, topic, side, data):
        (schema_id,) = struct.unpack_from(">xi", data)
        schema = self.registry.get_schema(schema_id).schema_str
        value = self.serde.reader(schema, self.registry)(data, SerializationContext(topic, side))
        # A key's partition depends on its bytes. Only the id may differ, as the subject does.
        again = self.serialize(f"{topic}-again", side, schema, value)
        assert again[5:] == data[5:]
        return {name: member for name, member in value.items() if member is not None}


@pytest.mark.parametrize("serde", [Avro, JsonSchema, Protobuf], ids=lambda serde: serde.format)
def test_records_pass_through_a_schema_change(serde, new_weir, registry_url):
    weir = new_weir({"ksql.schema.registry.url": registry_url})
    weir.start()
    topics = Topics(serde, weir, SchemaRegistryClient({"url": registry_url}))
    orders = weir.topic("orders")
    weir.create_topic(orders, 1)

    order = {"amount": -3, "size": "L", "tags": ["é", ""], "place": {"city": "Oslo"}}
    topics.write(orders, serde.first, "a", order)
    keys = [{"ID": key} for key in "abc"]
    both = f"FORMAT='{serde.format}'"
    if serde is JsonSchema:
        # This registry guesses a schema's type, and cannot for a key's `oneOf` with null.
        keys = [{"id": key} for key in "abc"]
        both += f", KEY_SCHEMA_ID={topics.registry.get_latest_version(f'{orders}-key').schema_id}"
    source = f"WITH (KAFKA_TOPIC='{orders}', {both})"
    weir.execute(f"""
        CREATE STREAM orders {source};
        CREATE STREAM copied WITH ({both}) AS SELECT * FROM orders;""")
    weir.sync()
    topics.write(orders, serde.second, "b", order | {"amount": 300, "note": "gift"})
    topics.write(orders, serde.first, "c", order | {"size": "S", "tags": []})

    row = {"AMOUNT": -3, "SIZE": "L", "TAGS": ["é", ""], "PLACE": {"CITY": "Oslo"}}
    rows = [row, row | {"AMOUNT": 300}, row | {"SIZE": "S", "TAGS": []}]
    assert topics.read(weir.topic("COPIED"), 3) == list(zip(keys, rows, strict=True))

    # A stream that is declared after the change has the new column, and reads the old records.
    weir.execute(f"""
        CREATE STREAM noted_orders {source};
        CREATE STREAM noted WITH ({both}) AS SELECT * FROM noted_orders;""")
    no_note = {"NOTE": ""} if serde is Protobuf else {}
    rows = [rows[0] | no_note, rows[1] | {"NOTE": "gift"}, rows[2] | no_note]
    assert topics.read(weir.topic("NOTED"), 3) == list(zip(keys, rows, strict=True))
