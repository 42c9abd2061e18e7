package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.proftune.c.proftune_fact;
import org.proftune.c.proftune_facts;
import org.proftune.c.proftune_field;

/**
 * Something that rules work on.
 *
 * @param kind what rules match on, such as "event"
 * @param name no other fact has it
 * @param fields each a Number, a String or a Boolean
 */
public record Fact(String kind, String name, Map<String, ?> fields) {
    static Fact of(proftune_fact c) {
        IntFunction<proftune_field> field = index -> c.fields().getPointer(index);
        return new Fact(Read.text(c.kind()), Read.text(c.name()), Read.map(
                c.field_count(), index -> Read.text(field.apply(index).name()), index -> valueOf(field.apply(index))));
    }

    private static Object valueOf(proftune_field c) {
        return switch (c.field_type()) {
            case PROFTUNE_FIELD_TEXT -> Read.text(c.text());
            case PROFTUNE_FIELD_FLAG -> Boolean.valueOf(c.number() != 0);
            default -> Double.valueOf(c.number());
        };
    }

    int assertIn(Call call, proftune_facts facts) {
        List<Map.Entry<String, ?>> entries = new ArrayList<>(fields.entrySet());
        proftune_field structs = call.structs(proftune_field::new, entries.size());
        for (int index = 0; index < entries.size(); index++) {
            Map.Entry<String, ?> entry = entries.get(index);
            proftune_field field = structs.getPointer(index).name(call.text(entry.getKey()));
            if (entry.getValue() instanceof Number number) {
                field.field_type(PROFTUNE_FIELD_NUMBER).number(number.doubleValue());
            } else if (entry.getValue() instanceof String text) {
                field.field_type(PROFTUNE_FIELD_TEXT).text(call.text(text));
            } else if (entry.getValue() instanceof Boolean isSet) {
                field.field_type(PROFTUNE_FIELD_FLAG).number(NativeOptions.flag(isSet));
            } else {
                throw new IllegalArgumentException(entry.getKey() + " must be a Number, a String or a Boolean");
            }
        }
        return proftune_facts_assert(facts, call.text(kind), call.text(name), structs, entries.size());
    }
}
