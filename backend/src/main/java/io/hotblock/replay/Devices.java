package io.hotblock.replay;

import io.hotblock.engine.PolicyReplay;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The devices that a trace names. Each gets its own stretch of the one virtual disk, unless one alone is chosen. */
final class Devices {
    private static final int MOST = 64;
    private static final long STRETCH_BYTES = PolicyReplay.LARGEST_END_BYTES / MOST;
    private static final int LONGEST_NAME_BYTES = 255;

    /** Null for all. */
    private final byte[] chosen;

    private final List<byte[]> seen = new ArrayList<>();
    private final byte[] name = new byte[LONGEST_NAME_BYTES + 1];
    private int current;
    private long largestEnd;

    Devices(String chosen) {
        this.chosen = chosen == null ? null : chosen.strip().getBytes(StandardCharsets.UTF_8);
        if (this.chosen != null) {
            foldCase(this.chosen, this.chosen.length);
        }
    }

    /** Takes the device's name from up to two fields (-1 for none), and tells whether its requests are wanted. */
    boolean select(Fields fields, int first, int second) {
        if ((first < 0 ? 0 : fields.length(first)) + (second < 0 ? 0 : fields.length(second)) > LONGEST_NAME_BYTES) {
            throw new BadLine("the device's name is longer than %d bytes".formatted(LONGEST_NAME_BYTES));
        }
        int length = first < 0 ? 0 : fields.copy(first, name, 0);
        if (first >= 0 && second >= 0) {
            name[length++] = '_';
        }
        length = second < 0 ? length : fields.copy(second, name, length);
        foldCase(name, length);
        if (chosen != null && isNamed(chosen, length)) {
            return true;
        }
        int index = 0;
        while (index < seen.size() && !isNamed(seen.get(index), length)) {
            index++;
        }
        if (index == seen.size() && index < MOST) {
            seen.add(Arrays.copyOf(name, length));
        }
        if (chosen != null) {
            return false;
        } else if (index == MOST) {
            throw new BadLine("the trace has more than %d devices; choose one with --device".formatted(MOST));
        }
        current = index;
        return true;
    }

    /** Where a request of the selected device lies on the virtual disk. */
    long place(long offset, long length) {
        if (offset > PolicyReplay.LARGEST_END_BYTES - length) {
            throw new BadLine("the request ends beyond 4 PiB");
        }
        largestEnd = Math.max(largestEnd, offset + length);
        if (chosen == null && seen.size() > 1 && largestEnd > STRETCH_BYTES) {
            throw new BadLine("several devices must each end within 64 TiB; choose one with --device");
        }
        return current * STRETCH_BYTES + offset;
    }

    /** The names met, in that order, but for the chosen one. */
    List<String> names() {
        return seen.stream()
                .filter(each -> each.length > 0)
                .map(each -> new String(each, StandardCharsets.UTF_8))
                .toList();
    }

    /** Host names know no case. */
    private static void foldCase(byte[] text, int length) {
        for (int at = 0; at < length; at++) {
            if (text[at] >= 'A' && text[at] <= 'Z') {
                text[at] = (byte) (text[at] - 'A' + 'a');
            }
        }
    }

    private boolean isNamed(byte[] candidate, int length) {
        return Arrays.equals(candidate, 0, candidate.length, name, 0, length);
    }
}
