package io.hotblock.cli;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Puts a command's own flags where a refusal names the API's fields. */
final class Flags {
    /** Anything in quotes, perhaps with an index, or a word in camel case. */
    private static final Pattern FIELD =
            Pattern.compile("\"([^\"]*?)(?:\\[\\d+])?\"|\\b([a-z]++(?:[A-Z][a-z]++)++)\\b");

    /** Those that are not named after their field. The first that the command has counts. */
    private static final Map<String, List<String>> OTHER_NAMES = Map.ofEntries(
            Map.entry("disks", List.of("--ssd")),
            Map.entry("spares", List.of("--spare", "--add-spare")),
            Map.entry("sharedCache", List.of("--shared")),
            Map.entry("adoptDisk", List.of("--adopt")),
            Map.entry("rbd.image", List.of("--rbd")),
            Map.entry("rbd.pool", List.of("--rbd")),
            Map.entry("lockedUntil", List.of("--until")),
            Map.entry("chap", List.of("--chap-user")),
            Map.entry("mutualChap", List.of("--mutual-chap-user")),
            Map.entry("writeBackBytesPerSecond", List.of("--write-back-rate")),
            Map.entry("wearBudgetBytesPerDay", List.of("--wear-budget")),
            Map.entry("limits.iops", List.of("--iops")),
            Map.entry("limits.bytesPerSecond", List.of("--rate")),
            Map.entry("bytesPerSecond", List.of("--rate")));

    private Flags() {}

    /** Fields without a flag, and names that the user typed, stay as they are. */
    static String inPlaceOfFields(String message, CommandLine command) {
        List<String> typed = command.getParseResult().matchedArgs().stream()
                .flatMap(argument -> argument.originalStringValues().stream())
                .toList();
        return FIELD.matcher(message).replaceAll(field -> {
            boolean isName = field.start() > 0 && typed.contains(name(field));
            return Matcher.quoteReplacement(
                    isName ? field.group() : of(name(field), command).orElse(field.group()));
        });
    }

    /** The command's flags for the fields that a hint to programs names. */
    static List<String> namedIn(String hint, CommandLine command) {
        return FIELD.matcher(hint)
                .results()
                .flatMap(field -> of(name(field), command).stream())
                .distinct()
                .toList();
    }

    private static String name(MatchResult field) {
        return field.group(1) == null ? field.group(2) : field.group(1);
    }

    private static Optional<String> of(String field, CommandLine command) {
        if (!field.matches("[a-z][A-Za-z.]*")) {
            return Optional.empty();
        } else if (field.startsWith("defaultCache.")) {
            return of(field.substring(field.indexOf('.') + 1), command);
        }
        String flag = "--"
                + field.replaceFirst("^custom\\.", "")
                        .replaceAll("\\.|(?=[A-Z])", "-")
                        .toLowerCase(Locale.ROOT);
        return Stream.concat(
                        OTHER_NAMES.getOrDefault(field, List.of()).stream(),
                        Stream.of(flag, flag.replaceFirst("-bytes$|s$", ""), flag + "-file"))
                .filter(name -> command.getCommandSpec().findOption(name) != null)
                .findFirst();
    }
}
