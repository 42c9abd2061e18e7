package org.proftune;

import org.proftune.c.proftune_pair;

/**
 * Two series across threads, with PerfExplorer's getters. A figure that is undefined is NaN. The line gives the
 * comparison from the baseline, but a metadata field is always the line's x.
 *
 * @param threads those on which both are known
 * @param pValue two-sided, and multiplied by the number of pairs tested
 */
public record CorrelationResult(Series baseline, Series comparison, int threads, double correlation, double slope,
        double intercept, double pValue, double pUncorrected) {
    static CorrelationResult of(proftune_pair c) {
        return new CorrelationResult(Series.of(c.baseline()), Series.of(c.comparison()), (int) c.threads(),
                c.correlation(), c.slope(), c.intercept(), c.p_value(), c.p_uncorrected());
    }

    public String getBaselineEvent() { return baseline.event(); }

    public String getBaselineMetric() { return baseline.metric(); }

    public ValueType getBaselineType() { return baseline.type(); }

    public String getComparisonEvent() { return comparison.event(); }

    public String getComparisonMetric() { return comparison.metric(); }

    public ValueType getComparisonType() { return comparison.type(); }

    public double getCorrelation() { return correlation; }

    public double getSlope() { return slope; }

    public double getIntercept() { return intercept; }
}
