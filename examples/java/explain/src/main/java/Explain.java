import org.proftune.Advice;
import org.proftune.Explanation;
import org.proftune.Program;

/** Runs an HDF5 program, and says where its time goes. Run: mvn -q compile exec:exec -Dinput=COMMAND */
public final class Explain {
    public static void main(String[] arguments) {
        try (Explanation explanation = new Program("sh", "-c", arguments[0]).explain()) {
            Explanation.SiteCost costliest = explanation.sites().get(0);
            System.out.printf("%.2f s in %s at %s%n", costliest.seconds(), costliest.function(), costliest.location());
            for (Advice advice : explanation.advice()) {
                System.out.println(advice.message());
            }
        }
    }
}
