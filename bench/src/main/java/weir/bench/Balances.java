package weir.bench;

import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * The state of the table in recovery.py: a count and a sum for each account. Only its restore is
 * measured, so it is filled in the quickest way, which relies on each account coming once.
 */
final class Balances implements Processor<byte[], Balances.Payment, Void, Void> {
    private static final String STORE = "balances";

    static final class Payment {
        public String account;
        public long amount;
    }

    private KeyValueStore<String, byte[]> store;

    private Balances() {}

    static Topology topology(String source) {
        var payments = Json.serde(Payment.class).deserializer();
        var store = Stores.keyValueStoreBuilder(
                Stores.persistentKeyValueStore(STORE), Serdes.String(), Serdes.ByteArray());
        return new Topology()
                .addSource("payments", Serdes.ByteArray().deserializer(), payments, source)
                .addProcessor("keep", Balances::new, "payments")
                .addStateStore(store, "keep");
    }

    @Override
    public void init(ProcessorContext<Void, Void> context) {
        store = context.getStateStore(STORE);
    }

    @Override
    public void process(Record<byte[], Payment> record) {
        Payment payment = record.value();
        store.put(payment.account, ByteBuffer.allocate(16).putLong(1).putLong(payment.amount).array());
    }
}
