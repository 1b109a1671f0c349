package weir.bench;

import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;

/** One payment for each account, in scrambled order. Its amount is the account's number. */
final class AccountGenerator implements Supplier<byte[]> {
    private static final long PRIME = 1_000_000_007;

    private final long accounts;
    private long made;

    AccountGenerator(long accounts) {
        this.accounts = accounts;
    }

    @Override
    public byte[] get() {
        long number = made++ * PRIME % accounts;
        return ("{\"account\":\"account-" + number + "\",\"amount\":" + number + "}")
                .getBytes(StandardCharsets.UTF_8);
    }
}
