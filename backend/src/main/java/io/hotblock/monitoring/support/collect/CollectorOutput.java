package io.hotblock.monitoring.support.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.problem.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;

/**
 * What a collector has found so far: rows, named values or text. It stays within its cap, and takes nothing once it is
 * sealed, so a collector that hangs halfway still leaves its first half.
 */
public final class CollectorOutput {
    private static final int MAX_GAPS = 20;
    private static final int MAX_GAP_CHARS = 500;

    private final List<String> gaps = new ArrayList<>();
    private JsonNode content = MissingNode.getInstance();
    private int leftBytes;
    private boolean sealed;

    CollectorOutput(int maxBytes) {
        leftBytes = maxBytes;
    }

    /** Adds rows until it is full, so the most wanted come first. */
    public synchronized void addAll(Iterable<?> rows) {
        if (!sealed && content.isMissingNode()) {
            content = JsonNodeFactory.instance.arrayNode();
        }
        for (Object row : rows) {
            JsonNode node = JsonMapper.shared().valueToTree(row);
            if (!fits(node)) {
                return;
            }
            content.asArray().add(node);
        }
    }

    public void add(Object row) {
        addAll(List.of(row));
    }

    public synchronized void put(String name, @Nullable Object value) {
        JsonNode node = JsonMapper.shared().valueToTree(value);
        if (fits(node)) {
            content = content.isMissingNode() ? JsonNodeFactory.instance.objectNode() : content;
            content.asObject().set(name, node);
        }
    }

    void putAll(JsonNode values) {
        values.forEachEntry(this::put);
    }

    /** Of too much, it keeps the last whole lines. */
    public synchronized void text(String lines) {
        byte[] bytes = lines.getBytes(UTF_8);
        String kept = lines;
        if (bytes.length > leftBytes) {
            kept = new String(bytes, bytes.length - leftBytes, leftBytes, UTF_8);
            kept = kept.indexOf('\n') < 0 ? "" : kept.substring(kept.indexOf('\n') + 1);
            gap("Older lines are left out, to keep to the size limit.");
        }
        if (!sealed) {
            content = JsonNodeFactory.instance.stringNode(kept);
        }
    }

    /** Says what is missing, and why. */
    synchronized void gap(String why) {
        if (!sealed && gaps.size() < MAX_GAPS) {
            // Cut between words: half a secret would not be recognised.
            int end = why.length() <= MAX_GAP_CHARS ? why.length() : Math.max(0, why.lastIndexOf(' ', MAX_GAP_CHARS));
            gaps.add(why.substring(0, end).strip());
        }
    }

    /** A part whose failure spares the others. Returns null after one. */
    <T> @Nullable T attempt(String what, Callable<T> part) {
        try {
            return part.call();
        } catch (Exception e) {
            gap(what + ": " + describe(e));
            return null;
        }
    }

    synchronized Evidence.Item seal(@Nullable String lastGap) {
        if (lastGap != null && !sealed) {
            gaps.add(lastGap);
        }
        sealed = true;
        return new Evidence.Item(content, List.copyOf(gaps));
    }

    static String describe(Throwable error) {
        boolean plain = error instanceof Refusal || error instanceof CommandFailure;
        return plain ? error.getMessage() : error.getClass().getSimpleName() + ": " + error.getMessage();
    }

    private boolean fits(JsonNode node) {
        leftBytes -= sealed ? 0 : JsonMapper.shared().writeValueAsBytes(node).length + 1;
        if (leftBytes < 0) {
            seal("The rest is left out, to keep to the size limit.");
        }
        return !sealed;
    }
}
