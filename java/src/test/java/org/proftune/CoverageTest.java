package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The hand-written layer keeps up with the header. */
class CoverageTest {
    private static final String PACKAGE = "org/proftune/";
    private final Map<String, Set<String>> callees = new HashMap<>();
    private final Deque<String> toVisit = new ArrayDeque<>();

    private static List<String> inHeader(String regex) throws IOException {
        String header = Files.readString(Samples.ROOT.resolve("include/proftune.h")).replaceAll("//.*", "");
        return Pattern.compile(regex, Pattern.DOTALL).matcher(header).results().map(match -> match.group(1)).toList();
    }

    @Test
    void everyFunctionIsReachedFromAPublicMethod() throws Exception {
        try (Stream<Path> files = Files.list(Path.of(Trial.class.getResource("Trial.class").toURI()).getParent())) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                new ClassReader(Files.readAllBytes(file)).accept(new CallGraph(), 0);
            }
        }
        Set<String> reached = new HashSet<>();
        while (!toVisit.isEmpty()) {
            String method = toVisit.pop();
            if (reached.add(method)) {
                toVisit.addAll(callees.getOrDefault(method, Set.of()));
            }
        }
        Set<String> missing = new TreeSet<>(inHeader("\\b(proftune_\\w+)\\([^*]"));
        assertTrue(missing.size() > 100);
        reached.forEach(method -> missing.remove(method.replaceAll("^" + PACKAGE + "c/proftune\\.|\\(.*", "")));
        assertEquals(Set.of(), missing);
    }

    /** Enumerations cross by their ordinals. */
    @Test
    void enumerationsHaveTheHeadersMembersInItsOrder() throws IOException {
        Map<String, Enum<?>[]> counterparts = Map.ofEntries(
                Map.entry("status", ProftuneException.Kind.values()), Map.entry("stage", Progress.Stage.values()),
                Map.entry("flow_source", FlowProfile.Source.values()), Map.entry("self_check", SelfCheck.values()),
                Map.entry("event_kind", Event.Kind.values()), Map.entry("value_type", ValueType.values()),
                Map.entry("trial_format", Trial.Format.values()), Map.entry("form", Renderable.Form.values()),
                Map.entry("order", Statistics.Order.values()), Map.entry("language", Settings.Language.values()),
                Map.entry("verdict", Tuning.Verdict.values()));
        for (var counterpart : counterparts.entrySet()) {
            List<String> members = members(counterpart.getKey());
            assertEquals(members.size(), counterpart.getValue().length, counterpart.getKey());
            for (Enum<?> member : counterpart.getValue()) {
                assertTrue(members.get(member.ordinal()).endsWith("_" + member), member.name());
            }
        }
        assertEquals(members("need").size(), DataNeeded.DataType.values().length);
    }

    private static List<String> members(String name) throws IOException {
        String body = inHeader("enum proftune_" + name + " \\{(.*?)}").get(0).replace("PROFTUNE_OK", "");
        return Pattern.compile("(\\w+) = \\d").matcher(body).results().map(match -> match.group(1)).toList();
    }

    @Test
    void theJarAndTheLibraryHaveOneVersion() {
        assertEquals(System.getProperty("proftune.version"), Proftune.version());
    }

    private final class CallGraph extends ClassVisitor {
        private String type;
        private boolean isPublic;

        CallGraph() {
            super(Opcodes.ASM9);
        }

        @Override
        public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
            type = name;
            isPublic = Modifier.isPublic(access);
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String descriptor, String signature,
                String[] thrown) {
            String method = type + "." + name + descriptor;
            Set<String> called = callees.computeIfAbsent(method, unused -> new HashSet<>());
            if (isPublic && Modifier.isPublic(access)) {
                toVisit.add(method);
            }
            return new MethodVisitor(Opcodes.ASM9) {
                @Override
                public void visitMethodInsn(int opcode, String owner, String callee, String shape,
                        boolean isInterface) {
                    called.add(owner + "." + callee + shape);
                }

                @Override
                public void visitInvokeDynamicInsn(String callee, String shape, Handle bootstrap, Object... arguments) {
                    for (Object argument : arguments) {
                        if (argument instanceof Handle lambda) {
                            called.add(lambda.getOwner() + "." + lambda.getName() + lambda.getDesc());
                        }
                    }
                }
            };
        }
    }
}
