import org.proftune.Advice;
import org.proftune.Findings;
import org.proftune.Trial;

/** Loads a TAU profile and prints advice. Run: mvn -q compile exec:exec -Dinput=PROFILE */
public final class Advise {
    public static void main(String[] arguments) {
        try (Trial trial = Trial.open(arguments[0]); Findings findings = trial.advise()) {
            for (Advice advice : findings.advice()) {
                System.out.println(advice.rule() + ": " + advice.message());
            }
            System.out.println("For more, run with " + findings.dataNeeded().environment());
        }
    }
}
