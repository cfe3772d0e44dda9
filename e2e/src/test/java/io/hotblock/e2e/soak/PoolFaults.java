package io.hotblock.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Tools;
import io.hotblock.e2e.soak.Site.Pool;
import java.util.Map;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/** Makes pools' disks fail under load, and has them rebuilt as the manual says. */
final class PoolFaults {
    private final Site site;
    private final Load load;
    private final Tally tally;

    PoolFaults(Site site, Load load, Tally tally) {
        this.site = site;
        this.load = load;
        this.tally = tally;
    }

    void failOne(Random dice) throws Exception {
        Pool pool = site.pools.get(dice.nextInt(site.pools.size()));
        for (FrailDisk disk : pool.frailDisks()) {
            if (!disk.isFailing()) {
                tally.note(Event.POOL_DISK_FAILED, disk.name());
                load.hurry();
                disk.fail();
                Tools.waitFor("the failure of " + disk.name() + " to show", () -> {
                    load.check();
                    return stateOf(pool, disk).equals("failed");
                });
                return;
            }
        }
    }

    /** Leaves the rebuilds running. */
    void returnAll() throws Exception {
        for (Pool pool : site.pools) {
            for (FrailDisk disk : pool.frailDisks()) {
                if (disk.isFailing()) {
                    tally.note(Event.POOL_DISK_RETURNED, disk.name());
                    disk.recover();
                    site.api().call("POST", disk.path() + "/probe", null);
                }
                // A kill may have cut an earlier replacement short.
                if (stateOf(pool, disk).equals("failed")) {
                    site.api().send("POST", pool.path() + "/replacements", Map.of("old", disk.id(), "new", disk.id()));
                    Tools.waitFor(
                            "the rebuild of " + disk.name() + " to begin",
                            () -> !stateOf(pool, disk).equals("failed"));
                }
            }
        }
    }

    void repairAll() throws Exception {
        returnAll();
        for (Pool pool : site.pools) {
            Tools.waitFor(
                    pool.name() + " to be online",
                    () -> site.stateOf(pool.path()).equals("online"));
        }
    }

    /** Hosts' reads need not touch a copy or a parity that is wrong. A scrub does. */
    void assertRedundancyIsRight() throws Exception {
        for (Pool pool : site.pools) {
            JsonNode scrub = site.runJob("POST", pool.path() + "/scrubs", null).get("result");
            assertThat(scrub.get("checkedBytes").asLong()).isPositive();
            assertThat(scrub.get("mismatchedBytes").asLong()
                            + scrub.get("lostBytes").asLong())
                    .as("bytes that a scrub of %s found wrong: %s", pool.name(), scrub)
                    .isZero();
        }
    }

    private String stateOf(Pool pool, FrailDisk disk) throws Exception {
        return site.api()
                .get(pool.path())
                .get("members")
                .valueStream()
                .filter(member -> member.get("id").asString().equals(disk.id()))
                .findFirst()
                .orElseThrow()
                .get("state")
                .asString();
    }
}
