package io.hotblock.monitoring.support.privacy;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Replaces names, serials and addresses by aliases such as {@code <name-3>}, each by the same one everywhere. Addresses
 * are known by their form; names must be learnt first, from all that is to be masked. Ids stay, so that the admin can
 * tell what support means.
 */
public final class Mask {
    private static final Map<String, String> KINDS_BY_FIELD = kindsByField(Map.of(
            "name",
                    "name pool virtualDisk sharedCache subject useName exportName image licensee token snapshot snapshots clones defaultFor keptAs virtualDiskName snapshotName peer sourceName",
            "user", "user chapUser owner",
            "serial", "serial hardwareId",
            "initiator", "initiator initiators",
            "path", "path dataDir diskDir config"));

    /** These tell nothing of their owner. */
    private static final Pattern COMMON = Pattern.compile("admin|root|hotblock|localhost|appliance|/var/lib/hotblock"
            + "|/dev/([shv]d[a-z]+|xvd[a-z]+|nvme\\d+n\\d+p?|loop|md|dm-|nbd|ram|zram|sr)\\d*");

    /** Where texts name what may be gone by now. Group 1 is the name, or a list of them. */
    private static final List<Pattern> MENTIONS = List.of(
            Pattern.compile("/api/v1/(?:virtual-disks|pools|shared-caches|users|alert-channels|peers)/([\\w.@-]++)"),
            Pattern.compile("/snapshots/([\\w.-]++)"),
            Pattern.compile("the (?:snapshots|clones) \\[([^\\]\\n]++)]"),
            Pattern.compile(
                    "\\b(?:name|peer|pool|virtualDisk|snapshot|sharedCache|newSharedCache|image|config|path|host|confirm): \"([^\"\\n]++)\""),
            Pattern.compile("(?i:virtual disk|replica|peer|snapshot|pool|shared cache|user) \"([^\"\\n]++)\""),
            Pattern.compile("StateWatch: The (?:virtual disk|pool|shared cache|cache|disk) (\\S++) is "),
            Pattern.compile(
                    "(?:Installed a licence for|SerialNumber:|Hostname set to|Made the TLS certificate \\S++ for) ([^\\n]++)"),
            Pattern.compile("The password of (\\S++) was reset"));

    private static final Pattern BY_FORM = Pattern.compile("(?<![A-Za-z0-9])(?:"
            + "(?<id>\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"
            + "|\\d{4}-\\d\\d-\\d\\dT[\\d:.,]++(?:Z|[+-][\\d:]++)?)"
            + "|(?<iscsi>iqn\\.\\d{4}-\\d\\d\\.[\\w.:-]*\\w)"
            + "|(?<serial>(?:eui\\.|naa\\.|wwn-0x)\\p{XDigit}{16,}+)"
            + "|(?<mail>[\\w.+-]{1,64}+@[A-Za-z][\\w-]*+(?:\\.[\\w-]++)++)"
            + "|(?<mac>\\p{XDigit}{2}(?::\\p{XDigit}{2}){5}(?!:?\\p{XDigit}))"
            + "|(?<ip>(?:\\p{XDigit}{1,4}:){7}\\p{XDigit}{1,4}"
            + "|(?:\\p{XDigit}{1,4}(?::\\p{XDigit}{1,4}){0,6})?::(?:\\p{XDigit}{1,4}:){0,6}(?:\\d{1,3}(?:\\.\\d{1,3}){3}|\\p{XDigit}{1,4})?"
            + "|\\d{1,3}(?:\\.\\d{1,3}){3})(?![A-Za-z0-9]))");

    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]+");

    private final Map<String, String> aliases = new HashMap<>();
    private final Map<String, Integer> counts = new HashMap<>();

    /** Longest first. */
    private final Map<String, NavigableSet<String>> namesByFirstWord = new HashMap<>();

    private static Map<String, String> kindsByField(Map<String, String> fieldsByKind) {
        Map<String, String> kinds = new HashMap<>();
        fieldsByKind.forEach((kind, fields) -> Set.of(fields.split(" ", -1)).forEach(field -> kinds.put(field, kind)));
        return kinds;
    }

    public void learn(JsonNode content) {
        learn("", content);
    }

    public void learnHost(String name) {
        add("host", name);
        add("host", name.toLowerCase(Locale.ROOT));
    }

    private void learn(String field, JsonNode node) {
        if (node.isString()) {
            if (field.matches("hostName|advertiseHost")) {
                learnHost(node.asString());
            } else if (field.matches("export|replica")) {
                learnFromCatalog(node.asString());
            } else if (KINDS_BY_FIELD.containsKey(field)) {
                add(KINDS_BY_FIELD.get(field), node.asString());
            }
            MENTIONS.stream()
                    .flatMap(mention -> mention.matcher(node.asString()).results())
                    .flatMap(names -> Stream.of(names.group(1).split(", ", -1)))
                    .forEach(name -> add("name", name));
        } else if (node.isObject()) {
            // The subjects of such alerts are named by the product, as "data folder" is.
            if (!node.path("type").asString("").matches("appliance|license|certificate")) {
                node.forEachEntry(this::learn);
            }
        } else {
            node.forEach(item -> learn(field, item));
        }
    }

    /** A pool's label holds each export, and whose replica a virtual disk is, as JSON within a text. */
    private void learnFromCatalog(String text) {
        try {
            learn(JsonMapper.shared().readTree(text));
        } catch (JacksonException unreadable) {
            add("name", text);
        }
    }

    private void add(String kind, String text) {
        Matcher first = WORD.matcher(text);
        if (first.find()
                && !COMMON.matcher(text).matches()
                && !BY_FORM.matcher(text).matches()) {
            String name = text.substring(first.start()).strip();
            aliasOf(text.startsWith("/") ? "path" : kind, name);
            namesByFirstWord
                    .computeIfAbsent(
                            first.group(),
                            word -> new TreeSet<>(Comparator.comparingInt(String::length)
                                    .reversed()
                                    .thenComparing(Comparator.naturalOrder())))
                    .add(name);
        }
    }

    public String apply(String text) {
        var masked = new StringBuilder();
        Matcher word = WORD.matcher(text);
        Matcher form = BY_FORM.matcher(text);
        boolean hasForm = form.find();
        int done = 0;
        for (int from = 0; hasForm || word.find(from); ) {
            boolean hasWord = word.find(from) && (!hasForm || word.start() <= form.start());
            String name = hasWord ? nameAt(text, word) : "";
            int nameEnd = hasWord ? word.start() + name.length() : 0;
            if (!name.isEmpty() && (!hasForm || word.start() < form.start() || nameEnd > form.end())) {
                masked.append(text, done, word.start()).append(aliases.get(name));
                done = nameEnd;
                from = done;
            } else if (hasWord && (!hasForm || word.start() < form.start())) {
                from = word.end();
            } else {
                masked.append(text, done, form.start()).append(aliasByForm(form));
                done = form.end();
                from = done;
            }
            if (hasForm && form.start() < from) {
                hasForm = form.find(from);
            }
        }
        return masked.append(text, done, text.length()).toString();
    }

    /** Empty if none begins with this word. */
    private String nameAt(String text, MatchResult word) {
        NavigableSet<String> names = namesByFirstWord.get(word.group());
        if (names != null) {
            for (String name : names) {
                int end = word.start() + name.length();
                if (text.startsWith(name, word.start())
                        && (end == text.length() || !Character.isLetterOrDigit(text.charAt(end)))) {
                    return name;
                }
            }
        }
        return "";
    }

    private String aliasByForm(Matcher form) {
        for (String kind : List.of("iscsi", "serial", "mail", "mac")) {
            if (form.group(kind) != null) {
                return aliasOf(kind, form.group().toLowerCase(Locale.ROOT));
            }
        }
        InetAddress address =
                form.group("ip") == null ? null : NetUtil.createInetAddressFromIpAddressString(form.group());
        return address == null || address.isLoopbackAddress() || address.isAnyLocalAddress()
                ? form.group()
                : aliasOf("address", address.getHostAddress());
    }

    private String aliasOf(String kind, String original) {
        return aliases.computeIfAbsent(
                original, unused -> "<%s-%d>".formatted(kind, counts.merge(kind, 1, Integer::sum)));
    }
}
