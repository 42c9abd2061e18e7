package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import org.proftune.c.proftune;
import org.proftune.c.proftune_rules;

/** The built-in rules, and any that are added. One with the name of an earlier rule takes its place. */
public final class Rules extends NativeObject<proftune_rules> {
    public Rules() {
        super(Call.make(new proftune_rules(), (call, made) -> proftune_rules_new(made)), proftune::proftune_rules_free);
    }

    /** On an error nothing changes. */
    public Rules addFile(Path path) {
        Call.run(call -> proftune_rules_add_file(call.change(this), call.path(path)));
        return this;
    }

    public Rules addText(String toml) {
        Call.run(call -> proftune_rules_add_text(call.change(this), call.text(toml)));
        return this;
    }
}
