package weir.bench;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** Tells when an application has begun to restore, and when it has restored so many records. */
final class RestoreWatch implements StateRestoreListener {
    private final CountDownLatch started = new CountDownLatch(1);
    private final AtomicLong restored = new AtomicLong();

    void awaitStart() throws InterruptedException {
        started.await();
    }

    void awaitRecords(long records) throws InterruptedException {
        while (restored.get() < records) {
            Thread.sleep(10);
        }
    }

    @Override
    public void onRestoreStart(TopicPartition where, String store, long from, long to) {
        started.countDown();
    }

    @Override
    public void onBatchRestored(TopicPartition where, String store, long offset, long records) {
        restored.addAndGet(records);
    }

    @Override
    public void onRestoreEnd(TopicPartition where, String store, long records) {}
}
