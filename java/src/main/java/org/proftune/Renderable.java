package org.proftune;

/** A result that prints as the command prints it. */
public interface Renderable {
    enum Form { TEXT, JSON, CSV }

    /** Text is fitted to {@code width} columns; with 0, names are never shortened. */
    String render(Form form, int width);

    default String render(Form form) {
        return render(form, 0);
    }
}
