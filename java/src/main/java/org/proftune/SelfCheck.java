package org.proftune;

/** How a replay compares with the real cache. */
public enum SelfCheck {
    /** The configuration was not the recorded one, or the real state was not recorded. */
    UNCHECKED,
    EXACT,
    DIFFERS
}
