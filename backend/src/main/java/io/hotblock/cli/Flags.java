package io.hotblock.cli;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Puts a command's own flags where a refusal names the API's fields. */
final class Flags {
    /** Quoted, and perhaps with an index. */
    private static final Pattern FIELD = Pattern.compile("\"([a-z][A-Za-z.]*)(?:\\[\\d+])?\"");

    /** Those that are not named after their field. The first that the command has counts. */
    private static final Map<String, List<String>> OTHER_NAMES = Map.of(
            "disks", List.of("--ssd"),
            "spares", List.of("--spare", "--add-spare"),
            "sharedCache", List.of("--shared"),
            "adoptDisk", List.of("--adopt"),
            "rbd.image", List.of("--rbd"),
            "rbd.pool", List.of("--rbd"),
            "chap", List.of("--chap-user"),
            "mutualChap", List.of("--mutual-chap-user"),
            "writeBackBytesPerSecond", List.of("--write-back-rate"),
            "bytesPerSecond", List.of("--rate"));

    private Flags() {}

    /** Fields without a flag, and names that the user typed, stay as they are. */
    static String inPlaceOfFields(String message, CommandLine command) {
        List<String> typed = command.getParseResult().matchedArgs().stream()
                .flatMap(argument -> argument.originalStringValues().stream())
                .toList();
        return FIELD.matcher(message).replaceAll(field -> {
            boolean isName = field.start() > 0 && typed.contains(field.group(1));
            return Matcher.quoteReplacement(
                    isName ? field.group() : of(field.group(1), command).orElse(field.group()));
        });
    }

    private static Optional<String> of(String field, CommandLine command) {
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
