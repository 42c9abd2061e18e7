package org.proftune;

import static org.proftune.c.proftune.*;

/** Which of an event's values is meant. The ordinals are PerfExplorer's codes. */
public enum ValueType {
    INCLUSIVE, EXCLUSIVE, CALLS, SUBROUTINES,
    USEREVENT_NUMEVENTS, USEREVENT_MAX, USEREVENT_MIN, USEREVENT_MEAN, USEREVENT_SUMSQR,
    /** This and the next two name the figures of a {@link CorrelationResult}. A trial does not hold them. */
    CORRELATION, SLOPE, INTERCEPT,
    /** A metadata field, named in the event's place. */
    METADATA;

    /** A code's word, such as "EXCLUSIVE", or "" for an unknown code. */
    public static String typeToString(int type) {
        return Read.text(proftune_value_type_name(type));
    }
}
