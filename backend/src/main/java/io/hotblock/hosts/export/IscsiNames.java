package io.hotblock.hosts.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** The names of initiators and targets (RFC 7143, 4.2.7, and RFC 3722). */
public final class IscsiNames {
    public static final int MAX_BYTES = 223;

    private static final String TARGET_PREFIX = "iqn.2026-01.io.hotblock:";
    private static final int DOTLESS_I = 0x131;

    /** Table B.1 of RFC 3454. */
    private static final Pattern MAPPED_TO_NOTHING = Pattern.compile(
            "[\\xAD\\x{34F}\\x{1806}\\x{180B}-\\x{180D}\\x{200B}-\\x{200D}\\x{2060}\\x{FE00}-\\x{FE0F}\\x{FEFF}]");

    /** The RFC has no '_', but Windows and ESXi put the machine's name in as it is. */
    private static final Pattern WELL_FORMED =
            Pattern.compile("iqn\\.[\\p{L}\\p{M}\\p{N}.:_-]+|eui\\.\\p{XDigit}{16}|naa\\.(\\p{XDigit}{16}){1,2}");

    private IscsiNames() {}

    /** Two names are the same if this makes them equal. */
    public static String normalise(String name) {
        String composed = Normalizer.normalize(MAPPED_TO_NOTHING.matcher(name).replaceAll(""), Normalizer.Form.NFKC);
        StringBuilder folded = new StringBuilder();
        composed.codePoints().forEach(letter -> folded.append(fold(letter)));
        return Normalizer.normalize(folded, Normalizer.Form.NFKC);
    }

    /** An entry of an export's list of initiators. */
    static String parseInitiator(String text) {
        String name = normalise(text.strip());
        if (name.getBytes(UTF_8).length > MAX_BYTES) {
            throw Refusal.invalid("initiators", "An initiator name has at most %d bytes.".formatted(MAX_BYTES));
        }
        if (!WELL_FORMED.matcher(name).matches()) {
            throw Refusal.invalid(
                    "initiators",
                    ("\"%s\" is not an initiator name such as iqn.1993-08.org.debian:01:5f3a. A name begins with "
                                    + "iqn., eui. or naa., and has no spaces or wildcards.")
                            .formatted(text));
        }
        return name;
    }

    /**
     * The virtual disk's first name is there for people. The random end of its id tells apart names that differ only in
     * what an IQN cannot hold, and equal names on two appliances.
     */
    static String targetOf(VirtualDisk disk) {
        String id = disk.id().toString();
        String readable = disk.exportName().toLowerCase(Locale.ROOT).replace('_', '-');
        return TARGET_PREFIX + readable + "." + id.substring(id.lastIndexOf('-') + 1);
    }

    /** Compares the id's part first, since a login asks this of every virtual disk. */
    static boolean isTargetOf(String targetName, VirtualDisk disk) {
        int last = targetName.isEmpty() ? -1 : Character.digit(targetName.charAt(targetName.length() - 1), 16);
        return last == (disk.id().getLeastSignificantBits() & 0xf)
                && targetOf(disk).equals(targetName);
    }

    /** Java has no case folding. Going up and then down a letter at a time is that, but for one letter. */
    private static String fold(int letter) {
        String text = Character.toString(letter);
        return letter == DOTLESS_I ? text : text.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    }
}
