package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import org.proftune.c.proftune;
import org.proftune.c.proftune_fact_list;
import org.proftune.c.proftune_fact_list_result;
import org.proftune.c.proftune_facts;

/** The working memory that rules run on, as PerfExplorer's RuleHarness is. Results have an {@code assertFacts}. */
public final class Facts extends NativeObject<proftune_facts> implements Renderable {
    public Facts() {
        super(Call.make(new proftune_facts(), (call, made) -> proftune_facts_new(made)), proftune::proftune_facts_free);
    }

    /** Adds it, in place of any with the same name. */
    public void assertFact(Fact fact) {
        Call.run(call -> fact.assertIn(call, call.change(this)));
    }

    /** It throws if there is none. */
    public void removeFact(String name) {
        Call.run(call -> proftune_facts_remove(call.change(this), call.text(name)));
    }

    /** All that the rules for profiles need. With a cost of 0 for starting and stopping a timer, it is estimated. */
    public void assertTrial(Trial trial, double timerCostSeconds) {
        Call.run(call -> proftune_facts_assert_trial(call.change(this), call.use(trial), timerCostSeconds));
    }

    /** Statistics and correlations; with {@code rules}, only the kinds that they match. The last two may be null. */
    public void assertAnalyses(Trial trial, Rules rules, Progress.Listener listener) {
        Call.run(call -> proftune_facts_assert_analyses(
                call.change(this), call.use(trial), call.useOrNull(rules), call.watch(listener), null));
    }

    /** Those of one kind, or with null all, in the order asserted. */
    public List<Fact> list(String kind) {
        proftune_fact_list listed = Call.make(
                new proftune_fact_list(), (call, made) -> proftune_facts_list(call.use(this), call.text(kind), made));
        try (var list = new NativeResult<proftune_fact_list, proftune_fact_list_result>(listed,
                proftune::proftune_fact_list_free, proftune::proftune_fact_list_get,
                proftune_fact_list_result::new) {}) {
            return list.read(c -> Read.list(c.fact_count(), c::facts, Fact::of));
        }
    }

    /** Runs the built-in rules. */
    public Findings advise() {
        return advise(null);
    }

    public Findings advise(Rules rules) {
        return new Findings((call, made) -> proftune_facts_advise(call.use(this), call.useOrNull(rules), made));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_facts_render(call.use(this), form.ordinal(), width, text));
    }
}
