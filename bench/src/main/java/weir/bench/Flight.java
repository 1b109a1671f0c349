package weir.bench;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** One record in each format. record_formats.py has the schemas, under these ids. */
record Flight(
        long scheduled,
        String carrier,
        int flight,
        String tailnum,
        String origin,
        String dest,
        Integer depDelay,
        Integer arrDelay,
        int distance) {
    private static final int AVRO_SCHEMA = 1;
    private static final int PROTOBUF_SCHEMA = 2;

    byte[] json() {
        String text = "{\"scheduled\":" + scheduled
                + ",\"carrier\":\"" + carrier
                + "\",\"flight\":" + flight
                + ",\"tailnum\":" + (tailnum == null ? null : '"' + tailnum + '"')
                + ",\"origin\":\"" + origin
                + "\",\"dest\":\"" + dest
                + "\",\"dep_delay\":" + depDelay
                + ",\"arr_delay\":" + arrDelay
                + ",\"distance\":" + distance + '}';
        return text.getBytes(StandardCharsets.UTF_8);
    }

    /** Each field is a union of null and its type. */
    byte[] avro() {
        var out = framed(AVRO_SCHEMA);
        for (Object field : fields()) {
            zigzag(out, field == null ? 0 : 1);
            if (field instanceof String text) {
                zigzag(out, text.length());
                out.writeBytes(text.getBytes(StandardCharsets.US_ASCII));
            } else if (field instanceof Number number) {
                zigzag(out, number.longValue());
            }
        }
        return out.toByteArray();
    }

    /** Each field is optional, and a negative number takes ten bytes. */
    byte[] protobuf() {
        var out = framed(PROTOBUF_SCHEMA);
        out.write(0); // the first message of the schema
        int tag = 0;
        for (Object field : fields()) {
            tag += 8;
            if (field instanceof String text) {
                varint(out, tag + 2);
                varint(out, text.length());
                out.writeBytes(text.getBytes(StandardCharsets.US_ASCII));
            } else if (field instanceof Number number) {
                varint(out, tag);
                varint(out, number.longValue());
            }
        }
        return out.toByteArray();
    }

    private Object[] fields() {
        return new Object[] {
            scheduled, carrier, flight, tailnum, origin, dest, depDelay, arrDelay, distance
        };
    }

    private static ByteArrayOutputStream framed(int schema) {
        var out = new ByteArrayOutputStream(80);
        out.writeBytes(ByteBuffer.allocate(5).putInt(1, schema).array());
        return out;
    }

    private static void zigzag(ByteArrayOutputStream out, long number) {
        varint(out, number << 1 ^ number >> 63);
    }

    private static void varint(ByteArrayOutputStream out, long number) {
        for (; number >>> 7 != 0; number >>>= 7) {
            out.write((int) number | 0x80);
        }
        out.write((int) number);
    }
}
