package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.KIB;
import static io.hotblock.e2e.Tools.MIB;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Sets, changes and removes caches. Each is at most half the size of its virtual disk. */
final class CacheChanges {
    private static final List<String> IO_TYPES =
            List.of("adaptive", "adaptive", "database", "file-system", "web-service", "custom");

    private static final int LARGEST_MIB = VirtualDisk.SIZE_BYTES / 2 / MIB;

    private final Site site;
    private final Load load;
    private final Tally tally;

    CacheChanges(Site site, Load load, Tally tally) {
        this.site = site;
        this.load = load;
        this.tally = tally;
    }

    /** The caches with which the soak begins, and at which resources are sampled. No SSD may be failing. */
    void setUsual() throws Exception {
        site.runJob(
                "PATCH",
                site.sharedSsds.cachePath(),
                Map.of("disks", site.sharedSsds.usualPair(), "sizeBytes", 0, "wipe", true));
        for (VirtualDisk disk : site.virtualDisks) {
            Map<String, Object> settings = switch (disk.name()) {
                case "a" -> own("adaptive", "write-through", disk.ssds().usualPair(), false, 16);
                case "b" -> own("adaptive", "write-back", disk.ssds().usualPair(), true, 16);
                case "c" -> share("adaptive", "write-back", LARGEST_MIB);
                case "d" -> share("file-system", "write-through", LARGEST_MIB);
                default -> own("database", "write-back", disk.ssds().usualPair(), true, 16);
            };
            site.runJob("PUT", disk.cachePath(), settings);
        }
    }

    void changeOne(Random dice) throws Exception {
        VirtualDisk disk = pick(dice);
        site.runJob("PUT", disk.cachePath(), prepareChange(disk, dice));
    }

    /** Leaves the job running. */
    void beginChange(Random dice) throws Exception {
        VirtualDisk disk = pick(dice);
        site.api().send("PUT", disk.cachePath(), prepareChange(disk, dice));
    }

    void removeOne(Random dice) throws Exception {
        VirtualDisk disk = pick(dice);
        if (hasCache(disk)) {
            tally.note(Event.CACHE_REMOVED, disk.name());
            load.hurry(disk);
            site.runJob("DELETE", disk.cachePath(), null);
        }
    }

    void removeAll() throws Exception {
        for (VirtualDisk disk : site.virtualDisks) {
            if (hasCache(disk)) {
                site.runJob("DELETE", disk.cachePath(), null);
            }
        }
    }

    void changeSharedSsds(Random dice) throws Exception {
        List<String> ssds = site.sharedSsds.choose(dice, true, true);
        tally.note(Event.SHARED_SSDS_CHANGED, ssds);
        load.hurry();
        site.runJob("PATCH", site.sharedSsds.cachePath(), Map.of("disks", ssds, "wipe", true));
    }

    /** While it has no mirror, it is on SSDs that never fail. */
    void reshapeShared(Random dice) throws Exception {
        String path = site.sharedSsds.cachePath();
        List<String> pair = site.sharedSsds.choose(dice, true, false).subList(0, 2);
        int sizeMib = dice.nextInt(64, 91);
        tally.note(Event.SHARED_CACHE_RESHAPED, pair + " " + sizeMib + " MiB");
        load.hurry();
        site.runJob("PATCH", path, Map.of("disks", pair, "wipe", true));
        site.runJob("PATCH", path, Map.of("mirror", false, "acceptUnprotected", true));
        site.runJob("PATCH", path, Map.of("mirror", true, "sizeBytes", sizeMib * MIB));
    }

    /** Turns an own cache into a shared one, and then moves its virtual disk on, so that the SSDs are free again. */
    void shareOne(Random dice) throws Exception {
        VirtualDisk disk = pick(dice);
        List<String> pair = disk.ssds().choose(dice, true, false).subList(0, 2);
        tally.note(Event.CACHE_SHARED, disk.name());
        load.hurry(disk);
        site.runJob("PUT", disk.cachePath(), own("adaptive", "write-back", pair, true, LARGEST_MIB));
        Thread.sleep(dice.nextInt(1000));
        site.runJob("PATCH", disk.cachePath(), Map.of("newSharedCache", "converted", "sizeBytes", 40 * MIB));
        Thread.sleep(dice.nextInt(1000));
        site.runJob("PUT", disk.cachePath(), share("adaptive", "write-back", LARGEST_MIB));
        site.api().call("DELETE", "/shared-caches/converted", null);
    }

    private Map<String, Object> prepareChange(VirtualDisk disk, Random dice) throws Exception {
        Map<String, Object> settings = choose(disk, dice);
        tally.note(Event.CACHE_CHANGED, disk.name() + " " + settings);
        load.hurry(disk);
        return settings;
    }

    private Map<String, Object> choose(VirtualDisk disk, Random dice) throws Exception {
        String ioType = IO_TYPES.get(dice.nextInt(IO_TYPES.size()));
        // A new type empties the cache. With the old one, entries must stay right through the change.
        if (dice.nextBoolean() && hasCache(disk)) {
            ioType = site.api().get(disk.cachePath()).get("ioType").asString();
        }
        boolean writesBack = dice.nextInt(3) > 0;
        String mode = writesBack ? "write-back" : "write-through";
        int sizeMib = dice.nextInt(8, LARGEST_MIB + 1);
        Map<String, Object> settings;
        if (dice.nextBoolean()) {
            settings = share(ioType, mode, sizeMib);
        } else {
            boolean mirror = dice.nextInt(4) < (writesBack ? 3 : 1);
            boolean unprotected = writesBack && !mirror;
            settings = own(ioType, mode, disk.ssds().choose(dice, mirror, !unprotected), mirror, sizeMib);
            settings.put("acceptUnprotected", unprotected);
        }
        if (ioType.equals("custom")) {
            settings.put(
                    "custom",
                    Map.of("blockBytes", MIB, "subBlockBytes", 32 * KIB, "populateOnRead", 1, "populateOnWrite", 1));
        }
        if (dice.nextInt(4) == 0) {
            settings.put("sequentialBypassBytes", 256 * KIB);
        }
        settings.put("dirtyLimitPercent", dice.nextInt(10, 91));
        return settings;
    }

    private static Map<String, Object> own(String ioType, String mode, List<String> ssds, boolean mirror, int sizeMib) {
        return new TreeMap<>(Map.of(
                "ioType",
                ioType,
                "mode",
                mode,
                "disks",
                ssds,
                "mirror",
                mirror,
                "sizeBytes",
                sizeMib * MIB,
                "wipe",
                true));
    }

    private static Map<String, Object> share(String ioType, String mode, int mostMib) {
        return new TreeMap<>(Map.of(
                "ioType", ioType, "mode", mode, "sharedCache", Site.SHARED_CACHE, "maxShareBytes", mostMib * MIB));
    }

    private boolean hasCache(VirtualDisk disk) throws Exception {
        return site.api().get(disk.path()).hasNonNull("cache");
    }

    private VirtualDisk pick(Random dice) {
        return site.virtualDisks.get(dice.nextInt(site.virtualDisks.size()));
    }
}
