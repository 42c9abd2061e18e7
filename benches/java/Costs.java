import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.DoubleBuffer;
import java.util.Arrays;
import org.bytedeco.javacpp.Pointer;
import org.proftune.Trial;
import org.proftune.TrialBuilder;
import org.proftune.ValueType;

/** With no argument, does what column_sum.c does. With a profile, prints resident memory while reopening it. */
public final class Costs {
    private static final int THREADS = 1_000_000, ROUNDS = 401, OPENINGS = 100_000;

    public static void main(String[] arguments) {
        System.out.println(arguments.length == 0 ? columnSum() : reopen(arguments[0], arguments.length > 1));
    }

    private static String columnSum() {
        TrialBuilder builder = new TrialBuilder();
        for (int rank = 0; rank < THREADS; rank++) {
            builder.putExclusive(rank, "work", "TIME", rank);
        }
        Trial trial = builder.build();
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long[] times = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            long start = clock.getCurrentThreadCpuTime();
            if (sum(trial.column("work", "TIME", ValueType.EXCLUSIVE).values()) != THREADS * (THREADS - 1.0) / 2) {
                throw new AssertionError("a wrong sum");
            }
            times[round] = clock.getCurrentThreadCpuTime() - start;
        }
        Arrays.sort(times);
        return Long.toString(times[ROUNDS / 2]);
    }

    private static double sum(DoubleBuffer values) {
        double sum = 0;
        for (int index = 0; index < values.limit(); index++) {
            sum += values.get(index);
        }
        return sum;
    }

    /** The resident bytes after each fifth of the openings. */
    private static String reopen(String path, boolean takesColumn) {
        long[] resident = new long[5];
        for (int fifth = 0; fifth < resident.length; fifth++) {
            for (int opening = 0; opening < OPENINGS / resident.length; opening++) {
                try (Trial trial = Trial.open(path)) {
                    if (takesColumn) {
                        sum(trial.column(trial.getMainEvent(), null, ValueType.EXCLUSIVE).values());
                    }
                }
            }
            resident[fifth] = Pointer.physicalBytes();
        }
        return Arrays.toString(resident);
    }
}
