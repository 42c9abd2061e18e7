package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_findings;
import org.proftune.c.proftune_findings_result;

/** What the rules made of some facts. */
public final class Findings extends NativeResult<proftune_findings, proftune_findings_result> implements Renderable {
    Findings(ToIntBiFunction<Call, proftune_findings> make) {
        super(Call.make(new proftune_findings(), make), proftune::proftune_findings_free,
                proftune::proftune_findings_get, proftune_findings_result::new);
    }

    /** The most valuable first. */
    public List<Advice> advice() { return read(c -> Read.list(c.advice_count(), c::advice, Advice::of)); }

    /** Where the time went, if the facts are of a trial that measured anything. */
    public Optional<Overview> overview() { return read(c -> Optional.ofNullable(c.overview()).map(Overview::of)); }

    /** A processor counts few things at once, so each is one more run: a NAME=VALUE to change, or a command. */
    public List<String> furtherRuns() {
        return read(c -> Read.texts(c.data_needed().further_run_count(), c.data_needed()::further_runs));
    }

    public DataNeeded dataNeeded() { return read(c -> DataNeeded.of(c.data_needed())); }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_findings_render(call.use(this), form.ordinal(), width, text));
    }
}
