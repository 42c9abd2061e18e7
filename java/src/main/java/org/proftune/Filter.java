package org.proftune;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.proftune.c.proftune_select_options;

/**
 * Which part of a trial to keep. A pattern is a whole name or just the routine's, in any letter case, with * for any
 * text and ? for one character. Patterns and groups add to those given before.
 */
public final class Filter extends NativeOptions<proftune_select_options, Filter> {
    private final Map<String, List<String>> lists = new HashMap<>();

    public Filter() {
        super(proftune_select_options::new);
    }

    /** Keeps the events and user events that match one of these. */
    public Filter events(String... patterns) { return list("events", List.of(patterns)); }

    public Filter exclude(String... patterns) { return list("exclude", List.of(patterns)); }

    /** Keeps the events in one of these groups, and no user events. */
    public Filter groups(String... groups) { return list("groups", List.of(groups)); }

    /** Ranks, as in "0-3,7", or NODE.CONTEXT.THREAD with ranges or a star for each. */
    public Filter threads(String threads) { return set((call, c) -> c.threads(call.text(threads))); }

    private Filter list(String member, List<String> texts) {
        List<String> all = lists.computeIfAbsent(member, unused -> new ArrayList<>());
        all.addAll(texts);
        return set((call, c) -> call.setTexts(c, member, all));
    }
}
