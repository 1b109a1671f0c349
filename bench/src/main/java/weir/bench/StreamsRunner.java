package weir.bench;

import java.util.Map;
import java.util.Properties;
import java.util.function.BiFunction;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/**
 * Runs Kafka Streams applications one after another, so that the later ones find the JVM warm.
 * The arguments are their settings, as NAME=VALUE.
 */
public final class StreamsRunner {
    /** Each takes its source and its sink topic. */
    private static final Map<String, BiFunction<String, String, Topology>> TOPOLOGIES =
            Map.of(
                    "tumbling", Tumbling::topology,
                    "processor", RunningTotal::topology,
                    "balances", (source, sink) -> Balances.topology(source));

    private final Properties settings = new Properties();
    private KafkaStreams streams;
    private RestoreWatch restore;

    private StreamsRunner() {}

    public static void main(String[] arguments) {
        var runner = new StreamsRunner();
        for (String argument : arguments) {
            String[] setting = argument.split("=", 2);
            runner.settings.put(setting[0], setting[1]);
        }
        CommandLoop.serve(runner::answer);
    }

    private Object answer(String[] words) throws InterruptedException {
        switch (words[0]) {
            case "start" -> start(words[1], TOPOLOGIES.get(words[2]).apply(words[3], words[4]));
            case "close" -> streams.close();
            case "await-restore" -> restore.awaitStart();
            case "await-restored" -> restore.awaitRecords(Long.parseLong(words[1]));
            default -> throw new IllegalArgumentException("no command " + words[0]);
        }
        return "ok";
    }

    private void start(String application, Topology topology) {
        settings.put("application.id", application);
        streams = new KafkaStreams(topology, settings);
        streams.setUncaughtExceptionHandler(error -> {
            CommandLoop.die(error);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        restore = new RestoreWatch();
        streams.setGlobalStateRestoreListener(restore);
        streams.start();
    }
}
