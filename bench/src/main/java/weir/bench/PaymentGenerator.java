package weir.bench;

import java.nio.charset.StandardCharsets;
import java.util.SplittableRandom;

/** Payments in cents, keyed by their account. An account has a hundred on average. */
final class PaymentGenerator implements Topics.KeyedGenerator {
    private final SplittableRandom random = new SplittableRandom(1);
    private final long accounts;
    private long made;

    PaymentGenerator(long records) {
        accounts = Math.max(records / 100, 1);
    }

    @Override
    public byte[] key() {
        return ("account-" + random.nextLong(accounts)).getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public byte[] get() {
        String text = "{\"id\":" + made++
                + ",\"merchant\":\"merchant-" + random.nextInt(5000)
                + "\",\"currency\":\"EUR\",\"amount\":" + random.nextInt(1, 50_000) + '}';
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
