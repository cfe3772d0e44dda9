package io.hotblock.pool;

import io.hotblock.problem.Refusal;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.springframework.http.HttpStatus;

/** The RAID levels, and how many disks each needs. */
public enum Raid {
    RAID0(1),
    RAID1(2),
    RAID10(4),
    RAID5(3),
    RAID6(4);

    private final int fewestDisks;

    Raid(int fewestDisks) {
        this.fewestDisks = fewestDisks;
    }

    public static Raid of(String word) {
        return Arrays.stream(values())
                .filter(level -> level.word().equals(word))
                .findAny()
                .orElseThrow(() ->
                        Refusal.invalid("raid", "That is not a RAID level. Use raid0, raid1, raid10, raid5 or raid6."));
    }

    public boolean isRedundant() {
        return this != RAID0;
    }

    /** Whether the members that are usable, given in the pool's order, hold all of its data. */
    public boolean worksWith(List<Boolean> usable) {
        int lacking = Collections.frequency(usable, false);
        return switch (this) {
            case RAID0 -> lacking == 0;
            case RAID1 -> lacking < usable.size();
            case RAID10 ->
                IntStream.range(0, usable.size() / 2)
                        .allMatch(pair -> usable.get(2 * pair) || usable.get(2 * pair + 1));
            case RAID5 -> lacking <= 1;
            case RAID6 -> lacking <= 2;
        };
    }

    /** How many disks' worth of data a pool of {@code disks} holds. */
    int dataDisks(int disks) {
        return switch (this) {
            case RAID0 -> disks;
            case RAID1 -> 1;
            case RAID10 -> disks / 2;
            case RAID5 -> disks - 1;
            case RAID6 -> disks - 2;
        };
    }

    void requireCount(int disks) {
        if (disks < fewestDisks) {
            throw Refusal.invalid(
                    "disks", "A %s pool needs at least %d disks, not %d.".formatted(word(), fewestDisks, disks));
        }
        if (this == RAID10 && disks % 2 != 0) {
            throw Refusal.invalid("disks", "A raid10 pool is made of pairs, so it needs an even number of disks.");
        }
    }

    /** {@code what} completes "A raid0 pool has no redundancy, so …". */
    void requireRedundant(String what) {
        if (!isRedundant()) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST, "not-supported", "A raid0 pool has no redundancy, so " + what + ".");
        }
    }

    private String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
