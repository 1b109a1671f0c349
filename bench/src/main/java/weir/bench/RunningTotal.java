package weir.bench;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** The `processor` query of queries.py: each payment gives its account's total so far. */
final class RunningTotal implements Processor<String, RunningTotal.Payment, String, RunningTotal.Total> {
    private static final String STORE = "totals";

    @JsonIgnoreProperties(ignoreUnknown = true)
    static final class Payment {
        public long amount;
    }

    record Total(@JsonProperty("TOTAL") long total) {}

    private ProcessorContext<String, Total> context;
    private KeyValueStore<String, Long> totals;

    private RunningTotal() {}

    static Topology topology(String source, String sink) {
        var keys = Serdes.String();
        var store = Stores.keyValueStoreBuilder(
                        Stores.persistentKeyValueStore(STORE), keys, Serdes.Long())
                .withCachingEnabled();
        var payments = Json.serde(Payment.class).deserializer();
        var totals = Json.serde(Total.class).serializer();
        return new Topology()
                .addSource("payments", keys.deserializer(), payments, source)
                .addProcessor("add", RunningTotal::new, "payments")
                .addStateStore(store, "add")
                .addSink("results", sink, keys.serializer(), totals, "add");
    }

    @Override
    public void init(ProcessorContext<String, Total> context) {
        this.context = context;
        totals = context.getStateStore(STORE);
    }

    @Override
    public void process(Record<String, Payment> record) {
        Long before = totals.get(record.key());
        long total = (before == null ? 0 : before) + record.value().amount;
        totals.put(record.key(), total);
        context.forward(record.withValue(new Total(total)));
    }
}
