package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.proftune.c.CacheConfig;

/** No misuse crashes the JVM. */
class LifetimeTest {
    @Test
    void aClosedObjectThrows() {
        Trial trial = Samples.ramp(4, 10);
        Summary summary = trial.summarize();
        Timers timers = new Timers("app");
        Timer timer = timers.timer("solve");
        Average average = timer.average("size");
        CacheConfig config = CacheConfigs.defaults();
        trial.close();
        trial.close();
        timers.close();
        config.close();
        List<Runnable> uses = List.of(trial::getEvents, trial::summarize, () -> new TrialBuilder(trial), timer::start,
                timer::read, () -> timer.average("more"), () -> average.add(1), () -> Comparison.of(trial, trial),
                () -> CacheConfigs.validate(config));
        uses.forEach(use -> assertThrows(IllegalStateException.class, use::run));
        assertEquals(4000, summary.total());
    }

    @Test
    void aSliceOfAColumnOutlivesItsTrial() throws InterruptedException {
        DoubleBuffer slice;
        // Large enough that freeing it would unmap it.
        try (Trial trial = Samples.ramp(30_000, 1)) {
            slice = trial.column("work", null, ValueType.EXCLUSIVE).values().slice(10, 29_990).duplicate();
        }
        for (int round = 0; round < 3; round++) {
            System.gc();
            Thread.sleep(20);
            Samples.ramp(30_000, -1).close();
        }
        IntStream.range(0, 29_990).forEach(index -> assertEquals(index + 11, slice.get(index)));
    }

    @Test
    void theObjectIsFreedOnceAndOnlyAfterItsLastUse() {
        AtomicInteger frees = new AtomicInteger();
        Lease lease = new Lease(frees::incrementAndGet);
        lease.enter(false, "trial");
        lease.lendBuffer();
        lease.close();
        lease.leave();
        assertEquals(0, frees.get());
        lease.returnBuffer();
        assertEquals(1, frees.get());
    }

    @Test
    void closingRacesWithUse() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        for (int round = 0; round < 40; round++) {
            Trial trial = Samples.ramp(8, 1);
            Timers timers = new Timers("app");
            Timer timer = timers.timer("solve");
            CountDownLatch started = new CountDownLatch(4);
            List<Future<?>> users = new ArrayList<>();
            for (int user = 0; user < 4; user++) {
                Runnable use = user < 2 ? () -> assertEquals(800, trial.summarize()
                        .total()) : () -> timer.time(() -> {});
                users.add(threads.submit(() -> assertThrows(IllegalStateException.class, () -> {
                    started.countDown();
                    while (true) {
                        use.run();
                    }
                })));
            }
            started.await();
            trial.close();
            timers.close();
            for (Future<?> user : users) {
                user.get();
            }
        }
        threads.shutdown();
    }

    @Test
    void aListenerCanCancelThrowOrCloseButNotChange() {
        Recording recording = Recording.open(Samples.ROOT.resolve("examples/long_names.recording"));
        Consumer<Progress.Listener> tune = listener -> recording.tune(new Tuning.Options().onProgress(listener))
                .close();
        Samples.assertFails(ProftuneException.Kind.CANCELLED, "cancelled", () -> tune.accept(progress -> false));
        assertThrows(ArithmeticException.class, () -> tune.accept(progress -> Math.floorDiv(1, 0) > 0));
        Thread.currentThread().interrupt();
        Samples.assertFails(ProftuneException.Kind.CANCELLED, "cancelled", recording::tune);
        assertTrue(Thread.interrupted());
        tune.accept(progress -> {
            recording.close();
            return true;
        });
        assertThrows(IllegalStateException.class, recording::tune);
        FlowProfile flow = new FlowProfile();
        assertThrows(ConcurrentModificationException.class, () -> flow.merge(flow));
        assertEquals(0, flow.functionCount());
    }
}
