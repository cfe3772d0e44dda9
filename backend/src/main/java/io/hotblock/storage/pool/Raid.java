package io.hotblock.storage.pool;

import io.hotblock.platform.problem.Refusal;
import java.util.Arrays;
import java.util.Locale;
import org.springframework.http.HttpStatus;

/** The RAID levels by name. {@link RaidPlanner} has their arithmetic. */
public enum Raid {
    RAID0,
    RAID1,
    RAID10,
    RAID5,
    RAID6;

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

    /** {@code what} completes "RAID 0 has no redundancy, so …". */
    static Refusal lacksRedundancy(String what) {
        return new Refusal(HttpStatus.BAD_REQUEST, "not-supported", "RAID 0 has no redundancy, so " + what + ".");
    }

    private String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
