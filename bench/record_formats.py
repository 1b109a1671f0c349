"""The schemas of the records in Flight.java, and how a result in each format compares with JSON."""

import json
from collections.abc import Callable, Iterator

from registry import Registry, Schema

_FIELDS = {
    "scheduled": "long",
    "carrier": "string",
    "flight": "int",
    "tailnum": "string",
    "origin": "string",
    "dest": "string",
    "dep_delay": "int",
    "arr_delay": "int",
    "distance": "int",
}
_PROTOBUF_TYPES = {"long": "int64", "int": "int32", "string": "string"}
_FRAME_SIZE = 5


def register_flights(registry: Registry) -> None:
    """Under the ids that the records name, and in subjects that no topic has."""
    avro = [{"name": name, "type": ["null", kind]} for name, kind in _FIELDS.items()]
    text = json.dumps({"type": "record", "name": "Flight", "fields": avro})
    registry.register("flight.avsc", Schema("AVRO", text), 1)
    proto = "".join(
        f"optional {_PROTOBUF_TYPES[kind]} {name} = {number};"
        for number, (name, kind) in enumerate(_FIELDS.items(), start=1)
    )
    text = f'syntax = "proto3"; message Flight {{{proto}}}'
    registry.register("flight.proto", Schema("PROTOBUF", text), 2)


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def _as_json(count: int, worst: int) -> str:
    return f'{{"N":{count},"WORST":{worst}}}'


def _from_avro(value: bytes) -> str:
    _, count, _, worst = (n >> 1 ^ -(n & 1) for n in _varints(value[_FRAME_SIZE:]))
    return _as_json(count, worst)


def _from_protobuf(value: bytes) -> str:
    _, *numbers = _varints(value[_FRAME_SIZE:])
    by_tag = dict(zip(numbers[::2], numbers[1::2], strict=True))
    worst = by_tag.get(16, 0)
    return _as_json(by_tag[8], worst - (worst >> 63 << 64))


RESULT_AS_JSON: dict[str, Callable[[bytes], str]] = {
    "JSON": bytes.decode,
    "AVRO": _from_avro,
    "PROTOBUF": _from_protobuf,
}
