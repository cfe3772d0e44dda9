package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Adds RAID groups to pools. The disks are claimed first, so that an opening after a crash is given them;
 * {@link PoolMembership} then frees them unless the labels list them.
 */
@Component
class GroupAdditions {

    private static final Logger log = LoggerFactory.getLogger(GroupAdditions.class);
    private static final String KIND = "add-group";
    private static final String FIELD = "disks";

    private final RaidPlanner planner;
    private final Pools pools;
    private final PoolMembership members;
    private final PoolViews views;
    private final Disks disks;
    private final DiskClaims claims;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final Jobs jobs;

    @Schema(name = "NewPoolGroup")
    record NewGroup(
            @NotNull String raid,
            @NotEmpty @Size(max = PoolRoutes.MAX_DISKS) List<@NotNull UUID> disks,
            @Nullable Boolean wipe,
            @Nullable Boolean acceptUnprotected) {

        boolean wipes() {
            return Boolean.TRUE.equals(wipe);
        }
    }

    GroupAdditions(
            RaidPlanner planner,
            Pools pools,
            PoolMembership members,
            PoolViews views,
            Disks disks,
            DiskClaims claims,
            LoopPlacement placement,
            ObjectLocks locks,
            Jobs jobs) {
        this.planner = planner;
        this.pools = pools;
        this.members = members;
        this.views = views;
        this.disks = disks;
        this.claims = claims;
        this.placement = placement;
        this.locks = locks;
        this.jobs = jobs;
    }

    /** The caller holds the pool's lock. */
    Job request(String name, NewGroup request) {
        Pool pool = pools.require(name);
        check(pool, request);
        return jobs.submitAside(
                KIND, name, job -> locks.call(pool.id(), () -> add(pools.require(pool.id(), name), request)));
    }

    private void check(Pool pool, NewGroup request) {
        Raid.of(request.raid());
        planner.requireCount(request.raid(), request.disks().size());
        if (pools.requireStatus(pool, placement.state()).state() == Health.OFFLINE) {
            throw Refusal.conflict(
                    "offline", "Pool \"%s\" is offline. Put its disks back first.".formatted(pool.name()));
        }
        if (!Boolean.TRUE.equals(request.acceptUnprotected())) {
            requireAsRedundant(pool, request);
        }
        claims.examine(disks.named(FIELD, request.disks()));
        DiskUse asMember = pool.use(DiskUse.Role.POOL);
        for (Disk disk : disks.named(FIELD, request.disks())) {
            if (asMember.equals(disk.use())) {
                throw disk.refusal("disk-in-use", "is a member of this pool already.")
                        .onField(FIELD);
            }
            claims.obstacle(disk, asMember, request.disks())
                    .or(() -> disk.refusalToOverwrite(pool.id(), request.wipes()))
                    .ifPresent(refusal -> {
                        throw refusal.onField(FIELD);
                    });
        }
    }

    /** The loss of any group is the loss of the pool. */
    private void requireAsRedundant(Pool pool, NewGroup request) {
        int present = pool.groups().stream()
                .mapToInt(group ->
                        planner.spareFailures(group.raid(), group.disks().size()))
                .min()
                .orElse(0);
        int offered = planner.spareFailures(request.raid(), request.disks().size());
        if (offered < present) {
            throw Refusal.conflict(
                            "less-redundant",
                            ("Pool \"%s\" survives the loss of %s, and with this group it would survive that of %s. "
                                            + "Choose another level, or accept that risk for all of its data.")
                                    .formatted(pool.name(), count(present), count(offered)))
                    .hint("Send \"acceptUnprotected\": true.")
                    .onField("acceptUnprotected");
        }
    }

    private static String count(int disks) {
        return switch (disks) {
            case 0 -> "no disk";
            case 1 -> "one disk";
            default -> disks + " disks";
        };
    }

    private PoolView add(Pool pool, NewGroup request) {
        // It may have waited behind another job.
        check(pool, request);
        List<Disk> claimed = claims.claim(FIELD, request.disks(), pool.use(DiskUse.Role.POOL));
        try {
            var command = new Command.AddPoolGroup(
                    pool.id(), request.raid(), claimed.stream().map(Disk::ref).toList(), request.wipes());
            placement.loopOf(pool.id()).control(command, PoolStatus.class);
        } finally {
            members.follow(pool.id());
        }
        log.info("Pool {} has a new {} group of {} disks.", pool.name(), request.raid(), claimed.size());
        return views.of(pools.require(pool.id(), pool.name()), placement.state());
    }
}
