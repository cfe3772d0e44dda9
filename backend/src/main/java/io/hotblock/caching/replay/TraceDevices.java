package io.hotblock.caching.replay;

import io.hotblock.engine.PolicyReplay;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The devices that a trace names, kept apart on the one virtual disk. The first lies at its start. The others get
 * stretches from its end as they touch them, so that thousands fit, whatever their sizes.
 */
final class TraceDevices {
    static final long STRETCH_BYTES = 16L << 30;

    private static final int MOST = 1 << 16;
    private static final int LONGEST_NAME_BYTES = 255;

    /** Null for all. */
    private final ByteBuffer chosen;

    /** By name: where each of a device's stretches lies. */
    private final Map<ByteBuffer, Map<Long, Long>> seen = new LinkedHashMap<>();

    private final byte[] nameBytes = new byte[LONGEST_NAME_BYTES];
    private final ByteBuffer name = ByteBuffer.wrap(nameBytes);
    private Map<Long, Long> first;
    private Map<Long, Long> current;
    private long firstEnd;
    private long othersStart = PolicyReplay.LARGEST_END_BYTES;

    TraceDevices(String chosen) {
        byte[] bytes = chosen == null ? new byte[0] : chosen.strip().getBytes(StandardCharsets.UTF_8);
        foldCase(bytes, bytes.length);
        this.chosen = chosen == null ? null : ByteBuffer.wrap(bytes);
    }

    /** Takes the device's name from these fields, and tells whether its requests are wanted. */
    boolean select(Fields fields, int[] parts) {
        int length = 0;
        for (int part = 0; part < parts.length; part++) {
            if (length + (part > 0 ? 1 : 0) + fields.length(parts[part]) > LONGEST_NAME_BYTES) {
                throw new BadLine("the device's name is longer than %d bytes".formatted(LONGEST_NAME_BYTES));
            } else if (part > 0) {
                nameBytes[length++] = '_';
            }
            length = fields.copy(parts[part], nameBytes, length);
        }
        foldCase(nameBytes, length);
        name.limit(length);
        if (name.equals(chosen)) {
            return true;
        }
        Map<Long, Long> device = seen.get(name);
        if (device == null && seen.size() < MOST) {
            device = new HashMap<>();
            seen.put(ByteBuffer.wrap(Arrays.copyOf(nameBytes, length)), device);
        }
        if (chosen != null) {
            return false;
        } else if (device == null) {
            throw new BadLine("the trace has more than %d devices; choose one with --device".formatted(MOST));
        }
        first = first == null ? device : first;
        current = device;
        return true;
    }

    /** How much of a request of the selected device lies in one piece on the virtual disk. */
    long pieceBytes(long offset, long length) {
        return isFirst() ? length : Math.min(length, STRETCH_BYTES - offset % STRETCH_BYTES);
    }

    /** Where such a piece lies. */
    long place(long offset, long length) {
        long placed = offset;
        if (isFirst()) {
            firstEnd = Math.max(firstEnd, offset + length);
        } else {
            placed = current.computeIfAbsent(offset / STRETCH_BYTES, unused -> takeStretch()) + offset % STRETCH_BYTES;
        }
        if (firstEnd > othersStart) {
            throw new BadLine("the devices together span more than 4 PiB; choose one with --device");
        }
        return placed;
    }

    /** The names met, in that order, but for the chosen one. */
    List<String> names() {
        return seen.keySet().stream()
                .filter(ByteBuffer::hasRemaining)
                .map(each -> StandardCharsets.UTF_8.decode(each.duplicate()).toString())
                .toList();
    }

    @SuppressWarnings("ReferenceEquality") // Two devices are not one for having no stretches yet.
    private boolean isFirst() {
        return current == first;
    }

    private long takeStretch() {
        othersStart -= STRETCH_BYTES;
        return othersStart;
    }

    /** Host names know no case. */
    private static void foldCase(byte[] text, int length) {
        for (int at = 0; at < length; at++) {
            if (text[at] >= 'A' && text[at] <= 'Z') {
                text[at] = (byte) (text[at] - 'A' + 'a');
            }
        }
    }
}
