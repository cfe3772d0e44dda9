package io.hotblock.platform.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Reads the sentences of the engine, and of every class that refuses or raises alerts, for what must not reach the console. */
class MessagesTest {
    private static final String LITERAL = "\"(?:\\\\.|[^\"\\\\])*+\"";

    /** Comments and characters are matched so that a quote in them starts no literal, and a hint to pass it over. */
    private static final Pattern TOKEN = Pattern.compile(
            "(?i:hint) =\\s*" + LITERAL + "|//[^\n]*|/\\*.*?\\*/|'(?:\\\\.|[^'\\\\])'|\"\"\".*?\"\"\"|" + LITERAL
                    + "(?:\\s*\\+\\s*" + LITERAL + ")*|[@\\w.]*+!?\\(|\\)",
            Pattern.DOTALL);

    /** Calls whose text is for the author of a program, for the log, or for us. */
    private static final Pattern NOT_SHOWN = Pattern.compile(
            "(@.*|.*\\.(hint|sql|expect)|log(ger)?\\.\\w+|\\w*Exception|\\w*assert\\w*!|panic!|unreachable!)\\(");

    /** A name such as sizeBytes, but not iSCSI, kB, or a placeholder. */
    private static final String FIELD = "(?<![\\w{%/.-])[a-z]{2,}[A-Z][a-z]\\w*";

    private static final Map<String, Pattern> FAULTS = Map.of(
            "JSON belongs in the hint", Pattern.compile("\\\\\"\\w+\\\\\": "),
            "a field's name belongs in the hint", Pattern.compile("(?<!\\\\\")" + FIELD),
            "a size must be followed by \" bytes\"",
                    Pattern.compile("\\{\\w*(bytes|size)}(?! bytes)|(?<!to )%d bytes.*%d[.,;]"
                            + "|(?<!at most |less than )(%d|}) [KMG]iB"));

    private static final Pattern SPEAKS = Pattern.compile("Refusal|\\.refusal\\(|AlertSource");
    private static final Pattern QUOTED_FIELD = Pattern.compile("\\\\\"" + FIELD);

    private int sentences;

    @Test
    void noneIsInTheApisTerms() throws IOException {
        List<String> faults = new ArrayList<>();
        for (Path file : sources(Path.of("src/main/java"), ".java")) {
            String source = Files.readString(file);
            if (SPEAKS.matcher(source).find()) {
                faultsOf(source).forEach(fault -> faults.add(file.getFileName() + ": " + fault));
            }
        }
        int inJava = sentences;
        for (Path file : engineSources()) {
            String source = Files.readString(file).split("#\\[cfg\\(test\\)]\\s*mod \\w+ \\{", 2)[0];
            faultsOf(source).forEach(fault -> faults.add(file + ": " + fault));
        }
        assertThat(inJava).isGreaterThan(200);
        assertThat(sentences - inJava).isGreaterThan(150);
        assertThat(String.join("\n", faults)).isEmpty();
    }

    @Test
    void theScanKnowsAFaultWhenItSeesOne() {
        assertThat(List.of(
                        "conflict(code, \"It holds data. Send \\\"wipe\\\": true.\")",
                        "because(\"these hold too little; lower sizeBytes\")",
                        "conflict(code, \"Try it without \\\"discardDirtyData\\\".\")",
                        "format!(\"it had {old_bytes} bytes and has {new_bytes} now\")",
                        "conflict(code, \"It has %d bytes, and \" + \"needs %d.\")"))
                .allSatisfy(source -> assertThat(faultsOf(source)).hasSize(1));
        assertThat(faultsOf("Refusal.invalid(f, \"Give no \\\"sizeBytes\\\" here.\").hint(\"Or send no sizeBytes.\")"))
                .isEmpty();
    }

    private List<String> faultsOf(String source) {
        List<String> faults = new ArrayList<>();
        List<String> calls = new ArrayList<>();
        for (String token :
                TOKEN.matcher(source).results().map(MatchResult::group).toList()) {
            if (token.startsWith("\"")) {
                if (token.split(" ", 4).length > 3 && calls.stream().noneMatch(NOT_SHOWN.asMatchPredicate())) {
                    faults.addAll(faultsOf(token.replaceAll("\\s*\n\\s*", " "), calls.contains("Refusal.invalid(")));
                }
            } else if (token.equals(")") && !calls.isEmpty()) {
                calls.remove(calls.size() - 1);
            } else if (token.endsWith("(") && !token.startsWith("/")) {
                calls.add(token);
            }
        }
        return faults;
    }

    private List<String> faultsOf(String sentence, boolean mayQuoteFields) {
        sentences++;
        List<String> faults = new ArrayList<>();
        FAULTS.forEach((rule, pattern) -> {
            if (pattern.matcher(sentence).find()) {
                faults.add(rule + ": " + sentence);
            }
        });
        if (!mayQuoteFields && QUOTED_FIELD.matcher(sentence).find()) {
            faults.add("only an invalid request names a field: " + sentence);
        }
        return faults;
    }

    private static List<Path> engineSources() throws IOException {
        List<Path> files = new ArrayList<>();
        try (var crates = Files.list(Path.of("../engine-native"))) {
            for (Path crate : crates.toList()) {
                if (!crate.endsWith("sim") && !crate.endsWith("bindings") && Files.isDirectory(crate.resolve("src"))) {
                    files.addAll(sources(crate.resolve("src"), ".rs"));
                }
            }
        }
        return files;
    }

    private static List<Path> sources(Path folder, String ending) throws IOException {
        try (var files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(ending)).toList();
        }
    }
}
