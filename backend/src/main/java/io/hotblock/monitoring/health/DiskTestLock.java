package io.hotblock.monitoring.health;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disk;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** One scan or qualification of a disk at a time: each would spoil the other's figures. */
@Component
class DiskTestLock {
    private static final long SMALLEST_BYTES = 24L << 20;

    private final Jobs jobs;
    private final Map<UUID, UUID> jobOfDisk = new HashMap<>();

    DiskTestLock(Jobs jobs) {
        this.jobs = jobs;
    }

    /** {@code submission} must not wait for a disk. */
    synchronized Job start(Disk disk, Supplier<Job> submission) {
        if (disk.sizeBytes() < SMALLEST_BYTES) {
            throw disk.refusal("disk-too-small", "is smaller than 24 MiB.");
        }
        if (isUnderTest(disk.id())) {
            throw disk.refusal("busy", "is being tested already. Wait for that job, or cancel it.");
        }
        Job job = submission.get();
        jobOfDisk.put(disk.id(), job.id());
        return job;
    }

    synchronized boolean isUnderTest(UUID disk) {
        jobOfDisk.values().removeIf(jobs::hasEnded);
        return jobOfDisk.containsKey(disk);
    }
}
