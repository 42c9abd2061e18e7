package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.proftune.c.proftune;
import org.proftune.c.proftune_flow;
import org.proftune.c.proftune_flow_function;
import org.proftune.c.proftune_flow_result;
import org.proftune.c.proftune_flow_stale;

/** The control-flow profiles of a program's functions. */
public final class FlowProfile extends NativeResult<proftune_flow, proftune_flow_result> implements Renderable {
    /** Where its counts come from. Coverage has no paths, histograms or sizes. */
    public enum Source { COMPILER, COVERAGE, TRACED }

    /** A function that merging left out, because its counts are for other code. */
    public record Stale(String name, String file, long hash, long expectedHash) {
        static Stale of(proftune_flow_stale c) {
            return new Stale(Read.text(c.name()), Read.text(c.file()), c.hash(), c.expected_hash());
        }
    }

    /** One with no functions. */
    public FlowProfile() {
        this(Call.make(new proftune_flow(), (call, made) -> proftune_flow_new(made)));
    }

    FlowProfile(proftune_flow pointer) {
        super(pointer, proftune::proftune_flow_free, proftune::proftune_flow_get, proftune_flow_result::new);
    }

    /** What to compile with for {@link Program#trace}. */
    public static String compileFlags() {
        return Call.string((call, text) -> proftune_flow_cflags(text));
    }

    public static String linkFlags() {
        return Call.string((call, text) -> proftune_flow_ldflags(text));
    }

    /** Opens a stored profile, a .gcda or .gcno file, a folder of those, or a traced program. */
    public static FlowProfile open(Path path, OpenOptions options) {
        return new FlowProfile(Call.make(
                new proftune_flow(), (call, made) -> proftune_flow_open(call.path(path), options.watched(call), made)));
    }

    public static FlowProfile open(Path path) {
        return open(path, new OpenOptions());
    }

    public static FlowProfile open(String path) {
        return open(Proftune.path(path));
    }

    public Source source() { return read(c -> Source.values()[c.source()]); }

    public int functionCount() { return read(c -> (int) c.function_count()); }

    public List<Stale> stale() { return read(c -> Read.list(c.stale_count(), c::stale, Stale::of)); }

    /** Why some counts are missing or may be wrong. */
    public List<String> warnings() { return read(c -> Read.texts(c.warning_count(), c::warnings)); }

    /** A copy of one function. */
    public ProfileInfo function(int index) {
        return new ProfileInfo(Call.make(new proftune_flow_function(),
                (call, made) -> proftune_flow_function_at(call.use(this), index, made)));
    }

    /** A copy of the profile to apply to a function. It throws if that had another hash. {@code file} may be null. */
    public Optional<ProfileInfo> find(String symbol, String file, long hash) {
        proftune_flow_function found = Call.make(new proftune_flow_function(),
                (call, made) -> proftune_flow_find(call.use(this), call.text(symbol), call.text(file), hash, made));
        return found.isNull() ? Optional.empty() : Optional.of(new ProfileInfo(found));
    }

    /** Adds a copy of a function's counts. It throws if that function is here with another hash. */
    public void add(ProfileInfo function) {
        Call.run(call -> proftune_flow_add(call.change(this), call.use(function)));
    }

    /** Adds another run. Its functions that are here with another hash are left out, and listed as stale. */
    public void merge(FlowProfile other) {
        Call.run(call -> proftune_flow_merge(call.change(this), call.use(other)));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path, ReportOptions options) {
        Call.run(call -> proftune_flow_report(call.use(this), call.path(path), options.watched(call)));
    }

    public void report(Path path) {
        report(path, new ReportOptions());
    }

    /** Writes it whole or not at all. */
    public void write(Path path) {
        Call.run(call -> proftune_flow_write(call.use(this), call.path(path)));
    }

    /** A "flow_loop" and a "flow_branch" for each that has 0.1% of the run. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_flow(call.change(facts), call.use(this)));
    }

    /** The same, with shares of the time in a profile of the optimised build. */
    public void assertFacts(Facts facts, Trial samples) {
        Call.run(call -> proftune_facts_assert_timed_flow(call.change(facts), call.use(this), call.use(samples)));
    }

    @Override
    public String render(Form form, int width) {
        return render(null, 0, form, width);
    }

    /** {@code function} is as for --function, or null for all. {@code rows} limits each list; 0 means the default. */
    public String render(String function, int rows, Form form, int width) {
        return Call.string((call, text) ->
                proftune_flow_render(call.use(this), call.text(function), rows, form.ordinal(), width, text));
    }
}
