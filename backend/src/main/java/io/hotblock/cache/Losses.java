package io.hotblock.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Health;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.LostRange;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Lists the dirty data that is out of reach, and gives it up on the admin's word. */
@Component
class Losses {
    private static final Logger log = LoggerFactory.getLogger(Losses.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final CacheViews views;
    private final Jobs jobs;
    private final Turns turns;

    Losses(VirtualDisks virtualDisks, VirtualDiskKeeper keeper, CacheViews views, Jobs jobs, Turns turns) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.views = views;
        this.jobs = jobs;
        this.turns = turns;
    }

    Loss of(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        boolean exact = isExact(requireCache(disk));
        return Loss.of(
                keeper.requireOpen(disk).loop().control(new Command.LostRanges(disk.id()), LostRange[].class), exact);
    }

    Job accept(String name, String confirmation) {
        VirtualDisk disk = virtualDisks.require(name);
        if (!name.equals(confirmation)) {
            throw Refusal.invalid(
                    "confirm", "Accepting a loss cannot be undone. To confirm it, give the virtual disk's name.");
        }
        // In its turn, so that a reopening under way is not taken for a virtual disk that is closed.
        turns.run(disk.id(), () -> requireLoss(disk));
        return jobs.submit("accept-loss", name, context -> turns.call(disk.id(), () -> giveUp(disk)));
    }

    private Loss giveUp(VirtualDisk disk) {
        // An SSD that is back since the admin looked saves the data.
        keeper.mendNow(disk);
        boolean exact = isExact(requireLoss(disk));
        Loss loss = Loss.of(keeper.change(disk, new Command.AcceptLoss(disk.id()), LostRange[].class), exact);
        log.warn(
                "The loss of dirty data on {} is accepted. Older data may be back in {} bytes, at (offset+length): {}",
                disk.name(),
                loss.totalBytes(),
                loss.ranges().stream()
                        .map(range -> range.offsetBytes() + "+" + range.lengthBytes())
                        .collect(Collectors.joining(" ")));
        keeper.mendNow(disk);
        try {
            keeper.requireServing(disk);
        } catch (Refusal refusal) {
            throw Refusal.conflict(refusal.code(), "The loss is accepted, but that was not all. " + refusal.detail())
                    .with("accepted", loss);
        }
        return loss;
    }

    private CacheStatus requireLoss(VirtualDisk disk) {
        CacheStatus cache = requireCache(disk);
        if (!cache.hasLoss()) {
            throw Refusal.conflict(
                    "no-loss",
                    "All data of \"%s\" is within reach, so there is no loss to accept.".formatted(disk.name()));
        }
        if (cache.state() == Health.OFFLINE && cache.disks().stream().anyMatch(DiskStatus::lacksSpace)) {
            throw Refusal.conflict(
                    "no-loss",
                    ("The data of \"%s\" is safe: the file system that holds its SSDs is only full. Make room there, "
                                    + "and it comes online by itself.")
                            .formatted(disk.name()));
        }
        return cache;
    }

    private CacheStatus requireCache(VirtualDisk disk) {
        keeper.requireOpen(disk);
        return views.status(disk).orElseThrow(() -> CacheAdmin.noCache(disk));
    }

    /** A cache that still runs knows each damaged sub-block. */
    private static boolean isExact(CacheStatus cache) {
        return !cache.hasLoss() || cache.state() != Health.OFFLINE;
    }
}
