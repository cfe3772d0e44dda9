package io.hotblock.e2e.soak;

import io.hotblock.e2e.soak.Request.Kind;
import java.util.Random;

/** A host's seeded requests: 512 bytes to 1 MiB, aligned or not, in a hot sixth, in sequence, or anywhere. */
final class Requests {
    private static final int[] SECTOR_COUNTS = {1, 3, 7, 8, 8, 8, 8, 8, 16, 16, 16, 33, 64, 128};
    private static final int[] LONG_SECTOR_COUNTS = {200, 512, 777, 2048};
    private static final int PAGE_SECTORS = 8;

    private final Random dice;
    private final boolean discards;
    private int nextInSequence;

    Requests(Random dice, boolean discards) {
        this.dice = dice;
        this.discards = discards;
    }

    Request next() {
        Kind kind = kind(dice.nextInt(100));
        if (kind == Kind.FLUSH) {
            return Request.FLUSH;
        }
        // Only a long discard covers a whole chunk of its pool.
        boolean isLong = dice.nextInt(kind == Kind.DISCARD ? 4 : 40) == 0;
        int[] counts = isLong ? LONG_SECTOR_COUNTS : SECTOR_COUNTS;
        int sectors = counts[dice.nextInt(counts.length)];
        int first = place(sectors);
        nextInSequence = first + sectors;
        return new Request(kind, first, sectors);
    }

    private Kind kind(int percentile) {
        if (percentile < 60) {
            return Kind.READ;
        } else if (percentile < 91) {
            return Kind.WRITE;
        } else if (percentile < 95) {
            return Kind.FUA_WRITE;
        } else if (percentile < 98) {
            return Kind.FLUSH;
        }
        return percentile == 99 && discards ? Kind.DISCARD : Kind.ZEROING;
    }

    private int place(int sectors) {
        if (dice.nextInt(4) == 0 && nextInSequence + sectors <= VirtualDisk.SECTORS) {
            return nextInSequence;
        }
        int spanSectors = VirtualDisk.SECTORS / (dice.nextInt(3) == 0 ? 1 : 6);
        int first = dice.nextInt(spanSectors - sectors + 1);
        return dice.nextInt(3) == 0 ? first : first - first % PAGE_SECTORS;
    }
}
