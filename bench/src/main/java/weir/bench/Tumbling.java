package weir.bench;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.state.WindowStore;

/** The `tumbling` query of queries.py. Only the origin and the delay are repartitioned. */
final class Tumbling {
    private static final Duration SIZE = Duration.ofHours(1);
    private static final Duration GRACE = Duration.ofDays(399);
    private static final Duration RETENTION = Duration.ofDays(400);

    @JsonIgnoreProperties(ignoreUnknown = true)
    static final class Flight {
        public long scheduled;
        public String origin;

        @JsonProperty("dep_delay")
        public Integer delay;
    }

    record Delays(@JsonProperty("N") long count, @JsonProperty("WORST") int worst) {
        static final Delays NONE = new Delays(0, Integer.MIN_VALUE);
        static final Serde<Delays> BINARY = Serdes.serdeFrom(
                (topic, delays) -> delays == null ? null : delays.toBytes(),
                (topic, bytes) -> bytes == null ? null : read(ByteBuffer.wrap(bytes)));

        Delays with(int delay) {
            return new Delays(count + 1, Math.max(worst, delay));
        }

        private byte[] toBytes() {
            return ByteBuffer.allocate(12).putLong(count).putInt(worst).array();
        }

        private static Delays read(ByteBuffer bytes) {
            return new Delays(bytes.getLong(), bytes.getInt());
        }
    }

    private Tumbling() {}

    static Topology topology(String source, String sink) {
        var flights = Consumed.with(Serdes.ByteArray(), Json.serde(Flight.class))
                .withTimestampExtractor((record, latest) -> ((Flight) record.value()).scheduled);
        var store = Materialized.<String, Delays, WindowStore<Bytes, byte[]>>as("delays")
                .withKeySerde(Serdes.String())
                .withValueSerde(Delays.BINARY)
                .withRetention(RETENTION)
                .withCachingEnabled();
        var windows = WindowedSerdes.timeWindowedSerdeFrom(String.class, SIZE.toMillis());

        var builder = new StreamsBuilder();
        builder.stream(source, flights)
                .filter((key, flight) -> flight.delay != null)
                .map((key, flight) -> KeyValue.pair(flight.origin, flight.delay))
                .groupByKey(Grouped.with(Serdes.String(), Serdes.Integer()))
                .windowedBy(TimeWindows.ofSizeAndGrace(SIZE, GRACE))
                .aggregate(() -> Delays.NONE, (origin, delay, delays) -> delays.with(delay), store)
                .toStream()
                .to(sink, Produced.with(windows, Json.serde(Delays.class)));
        return builder.build();
    }
}
