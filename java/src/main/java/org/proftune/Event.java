package org.proftune;

import java.util.List;
import java.util.Optional;
import org.proftune.c.proftune_event;

/**
 * A timer, call path, sample or user event.
 *
 * @param id its place in the order that the events were first seen
 * @param isThrottled TAU stopped measuring it, so its values are lower bounds
 */
public record Event(String name, int id, Kind kind, boolean isThrottled, List<String> groups,
        Optional<Location> location) {
    /** Only timers and phases hold time that no other event holds. */
    public enum Kind { TIMER, PHASE, CALL_PATH, SAMPLE, SAMPLE_CONTEXT, UNWIND, PARAMETER, DERIVED, USER_EVENT }

    /** A number that the name lacks is 0. */
    public record Location(String file, int line, int column, int endLine, int endColumn) {}

    static Event of(proftune_event c) {
        Optional<Location> location = Read.optional(c.file())
                .map(file -> new Location(file, c.line(), c.column(), c.end_line(), c.end_column()));
        return new Event(Read.text(c.name()), (int) c.id(), Kind.values()[c.kind()], c.throttled(),
                Read.texts(c.group_count(), c::groups), location);
    }
}
