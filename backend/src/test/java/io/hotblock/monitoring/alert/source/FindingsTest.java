package io.hotblock.monitoring.alert.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.storage.pool.PoolView;
import io.hotblock.storage.pool.ScrubSchedule;
import io.hotblock.storage.virtualdisk.Limits;
import io.hotblock.storage.virtualdisk.VirtualDiskView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** States that take long, or a broken disk, to reach. */
class FindingsTest {
    private static final UUID ID = UUID.randomUUID();
    private static final Instant START = Instant.EPOCH;
    private static final DiskStatus GOOD =
            new DiskStatus(UUID.randomUUID(), MemberState.ONLINE, null, null, 0, 0, null);
    private static final DiskStatus BAD =
            new DiskStatus(UUID.randomUUID(), MemberState.FAILED, "EIO", null, 1, 0, null);

    private final CacheTraffic traffic = new CacheTraffic(ID, "vd", List.of());

    private static CacheStatus mirror(long dirtyBytes, Long cap, String error, DiskStatus... ssds) {
        var settings =
                new CacheSettings("adaptive", null, null, null, CacheMode.WRITE_BACK, true, null, cap, null, null);
        return new CacheStatus(
                ID,
                settings,
                null,
                Health.ONLINE,
                error,
                null,
                null,
                false,
                dirtyBytes,
                0,
                0,
                null,
                null,
                null,
                0,
                List.of(ssds),
                0,
                0);
    }

    private static VirtualDiskView disk(VirtualDiskView.RbdSummary rbd) {
        return new VirtualDiskView(
                ID,
                "vd",
                "vd",
                0,
                false,
                Limits.NONE,
                null,
                Health.OFFLINE,
                "Why.",
                null,
                null,
                rbd,
                false,
                false,
                null,
                null,
                false,
                null,
                0,
                0,
                0,
                null,
                false,
                null,
                List.of(),
                false,
                null,
                null,
                null,
                "");
    }

    private static List<String> said(List<Finding> findings) {
        return findings.stream()
                .map(finding -> finding.severity().word() + " " + finding.kind())
                .toList();
    }

    private List<String> at(int minutes, CacheStatus cache, long checksumErrors, long writtenBytes) {
        return said(traffic.observe(cache, checksumErrors, writtenBytes, START.plus(Duration.ofMinutes(minutes))));
    }

    @Test
    void writeBackIsStuckWhenItFailsOrLongWritesNothing() {
        CacheStatus dirty = mirror(4096, null, null, GOOD);
        assertThat(at(0, mirror(0, null, null, GOOD), 0, 0)).isEmpty();
        assertThat(at(60, mirror(0, null, null, GOOD), 0, 0)).isEmpty();
        assertThat(at(69, dirty, 0, 0)).isEmpty();
        assertThat(at(71, mirror(4096, 1000L, null, GOOD), 0, 0)).isEmpty();
        assertThat(at(71, dirty, 0, 0)).containsExactly("critical write-back-stuck");
        assertThat(at(72, dirty, 0, 512)).isEmpty();
        assertThat(at(73, mirror(4096, null, "EIO", GOOD), 0, 1024)).containsExactly("critical write-back-stuck");
    }

    @Test
    void checksumErrorsAreRememberedForADayOrUntilTheSsdGoes() {
        CacheStatus cache = mirror(0, null, null, GOOD);
        assertThat(at(0, cache, 1, 0)).containsExactly("warning checksum-errors");
        assertThat(at(1439, cache, 0, 0)).hasSize(1);
        assertThat(at(1441, cache, 0, 0)).isEmpty();
        assertThat(at(1442, cache, 1, 0)).hasSize(1);
        assertThat(at(1443, mirror(0, null, null, BAD), 1, 0)).isEmpty();
    }

    @Test
    void halfAMirrorIsCriticalWhileItIsDirty() {
        assertThat(said(VirtualDiskStates.ofCache(disk(null), mirror(1, null, null, GOOD, GOOD), UUID::toString)))
                .isEmpty();
        assertThat(said(VirtualDiskStates.ofCache(disk(null), mirror(1, null, null, GOOD, BAD), UUID::toString)))
                .containsExactly("critical cache-degraded");
        assertThat(said(VirtualDiskStates.ofCache(disk(null), mirror(0, null, null, GOOD, BAD), UUID::toString)))
                .containsExactly("warning cache-degraded");
    }

    @Test
    void aFullFileSystemUnderSsdsCallsForRoomAndNotForALoss() {
        var full = new DiskStatus(UUID.randomUUID(), MemberState.FAILED, "ENOSPC", "not-enough-space", 1, 0, null);
        Finding stranded = VirtualDiskStates.stranded(disk(null), mirror(1, null, null, full, full));
        assertThat(stranded.message()).contains("is full", "data is safe");
        assertThat(stranded.remedy()).contains("Make room").doesNotContain("loss");
        Finding degraded = VirtualDiskStates.ofCache(disk(null), mirror(0, null, null, GOOD, full), UUID::toString)
                .get(0);
        assertThat(degraded.message()).contains("is full", "No data is lost");
        assertThat(degraded.remedy()).contains("Make room");
    }

    @Test
    void aLostLockIsToldFromOtherOutages() {
        assertThat(VirtualDiskStates.offline(disk(null)).kind()).isEqualTo("virtual-disk-offline");
        assertThat(VirtualDiskStates.offline(disk(new VirtualDiskView.RbdSummary("", "", "", "", true)))
                        .kind())
                .isEqualTo("rbd-lock-lost");
    }

    @Test
    void aPoolTellsOfItsStuckRebuildAndItsDamage() {
        var rebuild = new PoolView.Rebuild(0.5, "A sector is unreadable.");
        var corrected = List.of(new ScrubSchedule.Correction(ID, "vm2", 8192, 512));
        var scrub =
                new PoolView.Scrub(null, new ScrubSchedule.Result(START, 1 << 20, 0, 4096, 4096, 0, corrected), null);
        var lost = new PoolView.Damage("vm1", null, 123_456_512, 4096, PoolView.Damage.Kind.LOST, List.of());
        var pool = new PoolView(
                ID,
                "tank",
                "raid6",
                Health.REBUILDING,
                null,
                0,
                0L,
                0L,
                0L,
                0L,
                0L,
                false,
                null,
                List.of(),
                false,
                1,
                0,
                0,
                0,
                1.0,
                false,
                List.of(),
                List.of(),
                rebuild,
                List.of(),
                0,
                scrub,
                List.of(lost),
                4096,
                4096,
                0,
                false,
                List.of(),
                null,
                null,
                0,
                "");
        assertThat(said(PoolStates.of(pool))).containsExactly("warning pool-degraded", "critical rebuild-stuck");
        List<Finding> damage = PoolDamage.of(pool, id -> "/dev/sdc");
        assertThat(said(damage)).containsExactly("critical scrub-lost-data", "warning scrub-corrected-data");
        assertThat(damage.get(0).toString()).contains("123456512", "vm1");
        assertThat(damage.get(1).toString()).contains("/dev/sdc", "8192", "vm2");
    }

    @Test
    void aCertificateWarnsEverLouder() {
        List<Finding> found = List.of(31, 29, 6, -1).stream()
                .flatMap(days -> ExpirySource.ofCertificate(START.plus(Duration.ofDays(days)), START).stream())
                .toList();
        assertThat(said(found))
                .containsExactly(
                        "warning certificate-expiring",
                        "critical certificate-expiring",
                        "critical certificate-expiring");
        assertThat(found.get(2).message()).contains("expired");
    }
}
