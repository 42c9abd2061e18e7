package org.proftune;

import org.proftune.c.proftune_series;

/** One value of one event, or one metadata field, across threads. In options, a null metric means time. */
public record Series(String event, String metric, ValueType type) {
    static Series of(proftune_series c) {
        return new Series(Read.text(c.event()), Read.text(c.metric()), ValueType.values()[c.value_type()]);
    }

    proftune_series struct(Call call) {
        return call.struct(proftune_series::new)
                .event(call.text(event)).metric(call.text(metric)).value_type(type.ordinal());
    }
}
