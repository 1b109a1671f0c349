"""The queries that the engines run from one topic into another."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Query:
    name: str
    """Also its topology's name in StreamsRunner.java."""
    dataset: str
    """Its generator's name in Topics.java."""
    declare: str
    """weir's statement over the topic `{source}`, in the `{format}`."""
    select: str
    format: str = "JSON"
    """Of the values in the source and in the sink. Only weir runs another than JSON."""
    result: str = "TABLE"
    """A TABLE is compared by each key's last row, and a STREAM by all its rows."""


FLIGHTS = """
CREATE STREAM flights (scheduled BIGINT, carrier STRING, flight INT, tailnum STRING, origin STRING,
    dest STRING, dep_delay INT, arr_delay INT, distance INT)
  WITH (KAFKA_TOPIC='{source}', VALUE_FORMAT='{format}', TIMESTAMP='scheduled');
"""

# The grace period spans the data. Kafka Streams judges lateness after its repartition topic, where
# one thread can be weeks ahead of the other, and would drop different rows on each run.
TUMBLING = Query(
    "tumbling",
    "flights",
    FLIGHTS,
    """
    SELECT origin, COUNT(*) n, MAX(dep_delay) worst FROM flights
      WINDOW TUMBLING (SIZE 1 HOUR, RETENTION 400 DAYS, GRACE PERIOD 399 DAYS)
      WHERE dep_delay IS NOT NULL GROUP BY origin
    """,
)

PROCESSOR = Query(
    "processor",
    "payments",
    """
    CREATE STREAM payments (account STRING KEY, id BIGINT, merchant STRING, currency STRING,
        amount BIGINT) WITH (KAFKA_TOPIC='{source}', VALUE_FORMAT='{format}');
    CREATE PROCESSOR running_total RETURNS (total BIGINT) STATE (total VALUE<BIGINT>)
      LANGUAGE LUA AS $$
      function on_row(ctx, row)
        local total = (ctx.state.total:get() or 0) + row.amount
        ctx.state.total:set(total)
        ctx:emit{{total = total}}
      end $$;
    """,
    "SELECT * FROM PROCESS(running_total, payments PARTITION BY account)",
    result="STREAM",
)

QUERIES = [
    TUMBLING,
    replace(TUMBLING, name="tumbling-avro", dataset="flights-avro", format="AVRO"),
    replace(TUMBLING, name="tumbling-protobuf", dataset="flights-protobuf", format="PROTOBUF"),
]
