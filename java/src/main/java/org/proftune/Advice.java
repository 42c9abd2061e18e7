package org.proftune;

import java.util.Map;
import java.util.OptionalDouble;
import org.proftune.c.proftune_advice;

/**
 * One finding, with the figures behind it.
 *
 * @param rule a stable name, such as "cache_entry_too_large"
 * @param gainSeconds by how much the run could be shorter, where that can be estimated
 */
public record Advice(String rule, String subject, String message, OptionalDouble gainSeconds,
        Map<String, Double> evidence) {
    static Advice of(proftune_advice c) {
        double gain = c.gain_seconds();
        return new Advice(Read.text(c.rule()), Read.text(c.subject()), Read.text(c.message()),
                Double.isNaN(gain) ? OptionalDouble.empty() : OptionalDouble.of(gain),
                Read.map(c.evidence_count(), i -> Read.text(c.evidence_names(i)), i -> c.evidence_values().get(i)));
    }
}
