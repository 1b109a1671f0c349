package weir.bench;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.zip.CRC32;

/**
 * Documents of random text, which LZ4 cannot shrink, each with its checksum. Four fifths of the
 * records bring one document each, in scrambled order. The rest revisit every fourth document.
 */
final class DocumentGenerator implements Supplier<byte[]> {
    private static final long PRIME = 1_000_000_007;

    private final SplittableRandom random = new SplittableRandom(1);
    private final byte[] noise = new byte[750];
    private final long documents;
    private long made;

    DocumentGenerator(long records) {
        documents = records / 5 * 4;
    }

    @Override
    public byte[] get() {
        long number = made++;
        if (number >= documents) {
            return bytes("{\"id\":" + number * PRIME % (documents / 4) * 4 + "}");
        }
        long id = number * PRIME % documents;
        random.nextBytes(noise);
        String text = Base64.getEncoder().encodeToString(noise);
        var checksum = new CRC32();
        checksum.update(bytes(id + text));
        return bytes(
                "{\"id\":" + id + ",\"text\":\"" + text + "\",\"crc\":" + checksum.getValue() + "}");
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
