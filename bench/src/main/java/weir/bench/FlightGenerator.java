package weir.bench;

import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Seeded records with the statistics of New York's flights of 2013, in the order of their
 * actual departure. Each airport is as busy as one of New York's. There are as many airports as it
 * takes to fit the records into a year, and no fewer than 90, so that a small run is the start of
 * the ten million.
 */
final class FlightGenerator implements Supplier<byte[]> {
    private static final long MINUTE = 60_000;
    private static final long HOUR = 60 * MINUTE;
    private static final int OPEN_HOURS = 18;
    private static final int FLIGHTS_A_DAY = 312;
    private static final double CANCELLED = 0.0245;
    private static final double DIVERTED = 0.0036;
    private static final double NO_TAIL_NUMBER = 0.0075;

    // Quantiles of the departure delay in minutes.
    private static final double[] SHARES = {
        0, 0.0001, 0.01, 0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999, 1
    };
    private static final int[] DELAYS = {
        -40, -22, -12, -7, -5, -2, 0, 6, 18, 49, 88, 191, 340, 660, 1300
    };

    private record Departure(long time, int origin, long scheduled, Integer delay) {}

    private final Random random = new Random(2013);
    private final PriorityQueue<Departure> pending =
            new PriorityQueue<>(Comparator.comparingLong(Departure::time));
    private final int origins;
    private final Function<Flight, byte[]> format;
    private long nextDay = Instant.parse("2013-01-01T10:00:00Z").toEpochMilli();

    FlightGenerator(long records, Function<Flight, byte[]> format) {
        this.format = format;
        origins = (int) Math.max(90, records / (365L * FLIGHTS_A_DAY) + 1);
    }

    @Override
    public byte[] get() {
        while (pending.isEmpty() || pending.peek().time() >= nextDay + DELAYS[0] * MINUTE) {
            scheduleDay();
        }
        return format.apply(flight(pending.poll()));
    }

    private void scheduleDay() {
        for (int origin = 0; origin < origins; origin++) {
            for (int flight = 0; flight < FLIGHTS_A_DAY; flight++) {
                long scheduled = nextDay + random.nextInt(OPEN_HOURS * 60) * MINUTE;
                Integer delay = random.nextDouble() < CANCELLED ? null : Integer.valueOf(delay());
                long time = delay == null ? scheduled : scheduled + delay * MINUTE;
                pending.add(new Departure(time, origin, scheduled, delay));
            }
        }
        nextDay += 24 * HOUR;
    }

    private int delay() {
        double share = random.nextDouble();
        int upper = 1;
        while (SHARES[upper] <= share) {
            upper++;
        }
        double part = (share - SHARES[upper - 1]) / (SHARES[upper] - SHARES[upper - 1]);
        return (int) Math.round(DELAYS[upper - 1] + part * (DELAYS[upper] - DELAYS[upper - 1]));
    }

    private Flight flight(Departure departure) {
        boolean arrived = departure.delay() != null && random.nextDouble() >= DIVERTED;
        String tail = "N" + (100 + random.nextInt(900)) + letters(random.nextInt(5), 2);
        return new Flight(
                departure.scheduled(),
                letters(random.nextInt(16), 2),
                1 + random.nextInt(2600),
                random.nextDouble() < NO_TAIL_NUMBER ? null : tail,
                letters(departure.origin(), 3),
                letters(random.nextInt(105), 3),
                departure.delay(),
                arrived ? departure.delay() + random.nextInt(-30, 20) : null,
                random.nextInt(100, 1700));
    }

    private static String letters(int number, int length) {
        var text = new char[length];
        for (int i = 0; i < length; i++, number /= 26) {
            text[i] = (char) ('A' + number % 26);
        }
        return new String(text);
    }
}
