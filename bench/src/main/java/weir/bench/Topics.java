package weir.bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.BinaryOperator;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Fills, watches, reads and deletes topics. It is a process of its own, so that no engine is
 * charged for it. Arguments: the broker's address, and the number of partitions of every topic.
 */
public final class Topics {
    /** Its records go where the partitioner puts their keys. Others go to each partition in turn. */
    interface KeyedGenerator extends Supplier<byte[]> {
        /** Of the next value. */
        byte[] key();
    }

    private static final Map<String, LongFunction<Supplier<byte[]>>> GENERATORS =
            Map.of(
                    "accounts", AccountGenerator::new,
                    "documents", DocumentGenerator::new,
                    "payments", PaymentGenerator::new,
                    "flights", records -> new FlightGenerator(records, Flight::json),
                    "flights-avro", records -> new FlightGenerator(records, Flight::avro),
                    "flights-protobuf", records -> new FlightGenerator(records, Flight::protobuf));

    private final String broker;
    private final int partitions;
    private final Admin admin;

    private Topics(String broker, int partitions) {
        this.broker = broker;
        this.partitions = partitions;
        admin = Admin.create(Map.of("bootstrap.servers", broker));
    }

    public static void main(String[] arguments) {
        CommandLoop.serve(new Topics(arguments[0], Integer.parseInt(arguments[1]))::answer);
    }

    private Object answer(String[] words) throws Exception {
        switch (words[0]) {
            case "create" -> create(words[1]);
            case "generate" -> generate(words[1], words[2], Long.parseLong(words[3]));
            case "save" -> save(words[1], Path.of(words[2]), (before, value) -> value);
            case "digest" -> save(words[1], Path.of(words[2]), Topics::chain);
            case "delete" -> admin.deleteTopics(namesWith(words[1])).all().get();
            case "caught-up" -> {
                return isCaughtUp(words[1], words[2]);
            }
            default -> throw new IllegalArgumentException("no command " + words[0]);
        }
        return "ok";
    }

    private void create(String topic) throws ExecutionException, InterruptedException {
        admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
        // The controller answers before the broker knows the topic and leads its partitions.
        while (!namesWith(topic).contains(topic)) {
            Thread.sleep(10);
        }
        ends(topic);
    }

    /** Keeps a topic that is complete already. */
    private void generate(String topic, String dataset, long records)
            throws ExecutionException, InterruptedException {
        if (namesWith(topic).contains(topic)) {
            if (ends(topic).values().stream().mapToLong(end -> end).sum() == records) {
                return;
            }
            admin.deleteTopics(List.of(topic)).all().get();
        }
        create(topic);
        Supplier<byte[]> generator = GENERATORS.get(dataset).apply(records);
        Map<String, Object> config =
                Map.of("bootstrap.servers", broker, "batch.size", 256 << 10, "linger.ms", 100);
        var bytes = new ByteArraySerializer();
        try (var producer = new KafkaProducer<>(config, bytes, bytes)) {
            for (long i = 0; i < records; i++) {
                byte[] key = generator instanceof KeyedGenerator keyed ? keyed.key() : null;
                Integer partition = key == null ? Integer.valueOf((int) (i % partitions)) : null;
                producer.send(
                        new ProducerRecord<>(topic, partition, key, generator.get()),
                        (sent, error) -> {
                            if (error != null) {
                                CommandLoop.die(error);
                            }
                        });
            }
        }
    }

    /** Whether a Kafka Streams application has committed all of its source and repartitions. */
    private boolean isCaughtUp(String application, String source)
            throws ExecutionException, InterruptedException {
        return hasCommitted(application, List.of(source))
                && hasCommitted(
                        application,
                        namesWith(application).stream()
                                .filter(name -> name.endsWith("-repartition"))
                                .toList());
    }

    private boolean hasCommitted(String group, List<String> topics)
            throws ExecutionException, InterruptedException {
        var offsets = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
        for (String topic : topics) {
            for (var end : ends(topic).entrySet()) {
                var committed = offsets.get(end.getKey());
                if ((committed == null ? 0 : committed.offset()) < end.getValue()) {
                    return false;
                }
            }
        }
        return true;
    }

    private static String chain(String before, String value) {
        var checksum = new CRC32();
        checksum.update((before + value).getBytes(StandardCharsets.US_ASCII));
        return HexFormat.of().toHexDigits((int) checksum.getValue());
    }

    /** Folds each key's committed values, and writes the key, a space and the result, in hexadecimal. */
    private void save(String topic, Path file, BinaryOperator<String> fold)
            throws ExecutionException, InterruptedException, IOException {
        Map<String, Object> config =
                Map.of("bootstrap.servers", broker, "isolation.level", "read_committed");
        var bytes = new ByteArrayDeserializer();
        var ends = ends(topic);
        var table = new HashMap<String, String>();
        try (var consumer = new KafkaConsumer<>(config, bytes, bytes)) {
            consumer.assign(ends.keySet());
            consumer.seekToBeginning(ends.keySet());
            while (ends.keySet().stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    String key = HexFormat.of().formatHex(record.key());
                    if (record.value() == null) {
                        table.remove(key);
                    } else {
                        table.merge(key, HexFormat.of().formatHex(record.value()), fold);
                    }
                }
            }
        }
        Files.write(file, table.keySet().stream().map(k -> k + ' ' + table.get(k)).toList());
    }

    private List<String> namesWith(String part) throws ExecutionException, InterruptedException {
        return admin.listTopics().names().get().stream().filter(n -> n.contains(part)).toList();
    }

    private Map<TopicPartition, Long> ends(String topic)
            throws ExecutionException, InterruptedException {
        var wanted = IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .collect(Collectors.toMap(p -> p, p -> OffsetSpec.latest()));
        return admin.listOffsets(wanted).all().get().entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, end -> end.getValue().offset()));
    }
}
