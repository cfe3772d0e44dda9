package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.MIB;
import static io.hotblock.e2e.soak.Stamps.SECTOR_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.NbdClient;
import io.hotblock.e2e.Tools;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Takes, clones and deletes snapshots under load. A snapshot's first reading, which may come after kills, must fit the
 * moment when it was taken. Every later one must be the same, and a clone's the same but for its own writes.
 */
final class Snapshots {
    private static final int MAX_SNAPSHOTS = 5;
    private static final int MAX_CLONES = 2;
    private static final int CLONE_WRITES = 100;

    /** Beyond those of the virtual disks. */
    private static final Stamps CLONE_STAMPS = new Stamps(100);

    private final Site site;
    private final Load load;
    private final Tally tally;
    private final List<Snapshot> snapshots = new ArrayList<>();
    private final List<Clone> clones = new ArrayList<>();
    private int count;

    private static final class Snapshot {
        final VirtualDisk disk;
        final String name;
        final Promise.Moment moment;
        ByteBuffer content;

        Snapshot(VirtualDisk disk, String name, Promise.Moment moment) {
            this.disk = disk;
            this.name = name;
            this.moment = moment;
        }

        @Override
        public String toString() {
            return disk.name() + "@" + name;
        }
    }

    private record Clone(String name, String url, ByteBuffer content) {
        String path() {
            return "/virtual-disks/" + name;
        }
    }

    Snapshots(Site site, Load load, Tally tally) {
        this.site = site;
        this.load = load;
        this.tally = tally;
    }

    void takeOne(Random dice) throws Exception {
        if (snapshots.size() == MAX_SNAPSHOTS) {
            deleteOne(dice);
        }
        List<VirtualDisk> pooled =
                site.virtualDisks.stream().filter(disk -> !disk.adopted()).toList();
        VirtualDisk disk = pooled.get(dice.nextInt(pooled.size()));
        String name = "s" + ++count;
        tally.note(Event.SNAPSHOT_TAKEN, disk.name() + "@" + name);
        load.hurry(disk);
        snapshots.add(new Snapshot(
                disk, name, disk.promise().momentOf(() -> site.api().snapshot(disk.name(), name))));
    }

    void cloneOne(Random dice) throws Exception {
        if (clones.size() == MAX_CLONES) {
            delete(clones.get(dice.nextInt(MAX_CLONES)));
        }
        Snapshot origin = pick(dice);
        String name = "clone" + ++count;
        tally.note(Event.CLONE_MADE, name + " of " + origin);
        load.hurry(origin.disk);
        String url = site.api().addClone(name, origin.disk.name(), origin.name);
        check(origin);
        var clone = new Clone(
                name,
                url,
                ByteBuffer.allocate(VirtualDisk.SIZE_BYTES).put(0, origin.content, 0, VirtualDisk.SIZE_BYTES));
        try (var host = new NbdClient(url)) {
            for (int i = 0; i < CLONE_WRITES; i++) {
                int sectors = 1 + dice.nextInt(64);
                int first = dice.nextInt(VirtualDisk.SECTORS - sectors + 1);
                byte[] data = CLONE_STAMPS.make(first, sectors, count);
                host.write((long) first * SECTOR_BYTES, data, true);
                clone.content().put(first * SECTOR_BYTES, data);
            }
        }
        clones.add(clone);
        check(clone);
    }

    void deleteOne(Random dice) throws Exception {
        delete(pick(dice));
    }

    /** The snapshots go first, so that the clones outlive them. */
    void deleteAll() throws Exception {
        for (Snapshot snapshot : List.copyOf(snapshots)) {
            delete(snapshot);
        }
        for (Clone clone : List.copyOf(clones)) {
            delete(clone);
        }
    }

    private Snapshot pick(Random dice) throws Exception {
        if (snapshots.isEmpty()) {
            takeOne(dice);
        }
        return snapshots.get(dice.nextInt(snapshots.size()));
    }

    private void delete(Snapshot snapshot) throws Exception {
        check(snapshot);
        tally.note(Event.SNAPSHOT_DELETED, snapshot);
        load.hurry(snapshot.disk);
        site.api().call("DELETE", snapshot.disk.path() + "/snapshots/" + snapshot.name, null);
        snapshots.remove(snapshot);
    }

    private void delete(Clone clone) throws Exception {
        check(clone);
        tally.note(Event.CLONE_DELETED, clone.name());
        site.api().call("DELETE", clone.path() + "/export", null);
        site.api().call("DELETE", clone.path(), null);
        clones.remove(clone);
    }

    private void check(Snapshot snapshot) throws Exception {
        ByteBuffer found = read(snapshot.disk.export().get("nbdUrl").asString() + "@" + snapshot.name);
        if (snapshot.content == null) {
            snapshot.moment.check(snapshot.toString(), found);
            snapshot.content = found;
        }
        assertSame(snapshot.toString(), found, snapshot.content);
    }

    private void check(Clone clone) throws Exception {
        Tools.waitFor(
                clone.name() + " to be served",
                () -> !site.stateOf(clone.path()).equals("offline"));
        assertSame(clone.name(), read(clone.url()), clone.content());
    }

    private static void assertSame(String name, ByteBuffer found, ByteBuffer expected) {
        assertThat(found.mismatch(expected))
                .as("the first wrong byte of %s", name)
                .isEqualTo(-1);
    }

    private static ByteBuffer read(String url) throws Exception {
        ByteBuffer content = ByteBuffer.allocate(VirtualDisk.SIZE_BYTES);
        try (var host = new NbdClient(url)) {
            for (int at = 0; at < VirtualDisk.SIZE_BYTES; at += MIB) {
                content.put(at, host.read(at, MIB));
            }
        }
        return content;
    }
}
