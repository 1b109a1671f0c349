"""Protobuf bodies, seen as Kafka Connect sees them.

Well-known messages stand for SQL types, a repeated key/value message is a map, and a oneof is a
struct named after it.
"""

import datetime
import re
import tempfile
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.type import date_pb2
from grpc_tools import protoc

from values import as_bool, as_bytes, as_text, field_of, pack_decimal, unpack_decimal

_EPOCH = datetime.date(1970, 1, 1)
_INCLUDES = [
    Path(__file__).parent / "protos",
    resources.files("grpc_tools") / "_proto",
    Path(date_pb2.__file__).parents[2],  # google/type/*.proto
]
_WRAPPER = re.compile(r"google\.protobuf\.(Double|Float|U?Int32|U?Int64|Bool|String|Bytes)Value")


class ProtobufCodec:
    def __init__(self, schema_text: str, imports: dict[str, str], indexes: list[int]) -> None:
        """`indexes` is the path to the message in the file, as Confluent's framing carries it."""
        pool = descriptor_pool.DescriptorPool()
        files = _compile(schema_text, imports).file
        for file in files:
            pool.Add(file)
        name, messages = files[-1].package, files[-1].message_type
        for index in indexes:
            name, messages = f"{name}.{messages[index].name}", messages[index].nested_type
        self._class = message_factory.GetMessageClass(pool.FindMessageTypeByName(name.lstrip(".")))

    def encode(self, value: Any) -> bytes:
        message = self._class()
        _fill(message, value)
        return bytes(message.SerializeToString())

    def decode(self, body: bytes) -> Any:
        return _read(self._class.FromString(body))


def message_index(schema_text: str, imports: dict[str, str], full_name: str) -> int:
    """The position of a top-level message in its file; the first if none has that name."""
    names = [message.name for message in _compile(schema_text, imports).file[-1].message_type]
    name = full_name.rpartition(".")[2]
    return names.index(name) if name in names else 0


def _compile(schema_text: str, imports: dict[str, str]) -> Any:
    if "_meta)" in schema_text and "confluent/meta.proto" not in schema_text:
        schema_text += '\nimport "confluent/meta.proto";\n'  # the registry treats it as built in
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (imports | {"subject.proto": schema_text}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        output = Path(folder, "descriptors")
        paths = [f"-I{path}" for path in (folder, *_INCLUDES)]
        if protoc.main(["protoc", *paths, "--include_imports", f"-o{output}", "subject.proto"]):
            raise ValueError(f"protoc rejects this schema: {schema_text}")
        return descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes())


def _is_repeated(field: Any) -> bool:
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)


def _is_entry_list(field: Any) -> bool:
    entry = field.message_type
    return bool(
        entry and entry.name.endswith("Entry") and list(entry.fields_by_name) == ["key", "value"]
    )


def _union_of(field: Any) -> str | None:
    oneof = field.containing_oneof
    if oneof is None or oneof.name == f"_{field.name}":  # `optional` is a oneof of one
        return None
    return f"{oneof.name}_{list(field.containing_type.oneofs).index(oneof)}"


def _fill(message: Any, value: Any) -> None:
    message.SetInParent()
    match message.DESCRIPTOR.full_name:
        case "google.protobuf.Timestamp":
            message.seconds, message.nanos = int(value) // 1000, int(value) % 1000 * 10**6
        case "google.type.Date":
            date = _EPOCH + datetime.timedelta(days=int(value))
            message.year, message.month, message.day = date.year, date.month, date.day
        case "google.type.TimeOfDay":
            seconds, message.nanos = int(value) // 1000, int(value) % 1000 * 10**6
            message.hours, message.minutes = divmod(seconds // 60, 60)
            message.seconds = seconds % 60
        case "confluent.type.Decimal":
            _, digits, exponent = Decimal(value).as_tuple()
            message.scale, message.precision = max(0, -int(exponent)), len(digits)
            message.value = pack_decimal(value, message.scale)
        case name if _WRAPPER.fullmatch(name) and not isinstance(value, dict):
            _fill(message, {"value": value})
        case _:
            for field in message.DESCRIPTOR.fields:
                union = _union_of(field)
                holder = (field_of(value, union) or {}) if union else value
                if (item := field_of(holder, field.name)) is not None:
                    _set_field(message, field, item)


def _set_field(message: Any, field: Any, value: Any) -> None:
    target = getattr(message, field.name)
    if not _is_repeated(field):
        if field.message_type:
            _fill(target, value)
        else:
            setattr(message, field.name, _to_scalar(field, value))
    elif field.message_type and field.message_type.GetOptions().map_entry:
        key_field, value_field = field.message_type.fields
        for key, item in value.items():
            if value_field.message_type:
                _fill(target[_to_scalar(key_field, key)], item)
            else:
                target[_to_scalar(key_field, key)] = _to_scalar(value_field, item)
    elif field.message_type:
        is_map = isinstance(value, dict)
        for item in [{"key": k, "value": v} for k, v in value.items()] if is_map else value:
            _fill(target.add(), item)
    else:
        target.extend(_to_scalar(field, item) for item in value)


def _to_scalar(field: Any, value: Any) -> Any:
    match field.type:
        case Field.TYPE_STRING:
            return as_text(value)
        case Field.TYPE_BYTES:
            return as_bytes(value)
        case Field.TYPE_BOOL:
            return as_bool(value)
        case Field.TYPE_DOUBLE | Field.TYPE_FLOAT:
            return float(value)
        case Field.TYPE_ENUM:
            return field.enum_type.values_by_name[value].number
    return int(value)


def _read(message: Any) -> Any:
    match message.DESCRIPTOR.full_name:
        case "google.protobuf.Timestamp":
            return message.seconds * 1000 + message.nanos // 10**6
        case "google.type.Date":
            return (datetime.date(message.year, message.month, message.day) - _EPOCH).days
        case "google.type.TimeOfDay":
            seconds = (message.hours * 60 + message.minutes) * 60 + message.seconds
            return seconds * 1000 + message.nanos // 10**6
        case "confluent.type.Decimal":
            return unpack_decimal(message.value, message.scale)
        case name if _WRAPPER.fullmatch(name):
            return message.value
    record: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        union = _union_of(field)
        if union is None:
            record[field.name] = _get_field(message, field)
        elif message.WhichOneof(field.containing_oneof.name):
            record.setdefault(union, {})[field.name] = _get_field(message, field)
        else:
            record[union] = None
    return record


def _get_field(message: Any, field: Any) -> Any:
    value = getattr(message, field.name)
    if not _is_repeated(field):
        is_null = field.has_presence and not message.HasField(field.name)
        return None if is_null else _from_element(field, value)
    if not _is_entry_list(field):
        return [_from_element(field, item) for item in value]
    value_field = field.message_type.fields_by_name["value"]
    if field.message_type.GetOptions().map_entry:
        return {as_text(k): _from_element(value_field, v) for k, v in value.items()}
    return {as_text(entry["key"]): entry["value"] for entry in map(_read, value)}


def _from_element(field: Any, value: Any) -> Any:
    if field.message_type:
        return _read(value)
    return field.enum_type.values_by_number[value].name if field.enum_type else value
