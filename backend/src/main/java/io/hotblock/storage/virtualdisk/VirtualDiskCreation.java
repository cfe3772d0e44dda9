package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Command.ImageClaim;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.Pools;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Checks a request for a virtual disk, and carries it out. */
@Component
public class VirtualDiskCreation {
    private final VirtualDiskService service;
    private final VirtualDiskViews views;
    private final VirtualDisks virtualDisks;
    private final Pools pools;
    private final SnapshotDirectory snapshots;

    VirtualDiskCreation(
            VirtualDiskService service,
            VirtualDiskViews views,
            VirtualDisks virtualDisks,
            Pools pools,
            SnapshotDirectory snapshots) {
        this.service = service;
        this.views = views;
        this.virtualDisks = virtualDisks;
        this.pools = pools;
        this.snapshots = snapshots;
    }

    public VirtualDiskView create(NewVirtualDisk request) {
        return views.of(make(request));
    }

    private VirtualDisk make(NewVirtualDisk request) {
        if (request.cloneOf() != null) {
            return makeClone(request);
        }
        if (Stream.of(request.pool(), request.adoptDisk(), request.rbd())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Refusal.invalid(
                    "pool", "Give either \"pool\" and \"sizeBytes\", or \"cloneOf\", or \"adoptDisk\", or \"rbd\".");
        }
        boolean exclusive = Boolean.TRUE.equals(request.exclusive());
        boolean thin = Boolean.TRUE.equals(request.thin());
        if (thin && request.pool() == null) {
            throw VirtualDiskService.onlyPooledAreThin();
        }
        RbdRequest rbd = request.rbd();
        if (rbd != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "A virtual disk on an RBD image starts with the size of the image.");
            }
            return service.useImage(
                    request.name(),
                    rbd.toImage(),
                    exclusive,
                    Boolean.TRUE.equals(rbd.takeOver()) ? ImageClaim.TAKE_OVER : ImageClaim.TAKE);
        }
        if (request.adoptDisk() != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "An adopted virtual disk has the size of its disk.");
            }
            return service.adopt(request.name(), request.adoptDisk(), exclusive);
        }
        if (request.sizeBytes() == null) {
            throw Refusal.invalid("sizeBytes", "A virtual disk in a pool needs a size.");
        }
        if (exclusive) {
            throw VirtualDiskService.pooledAreNotExclusive();
        }
        return service.carve(
                request.name(), request.pool(), request.sizeBytes(), thin, request.takesDefaultCache(), null, null);
    }

    private VirtualDisk makeClone(NewVirtualDisk request) {
        if (request.adoptDisk() != null || request.rbd() != null) {
            throw Refusal.invalid("cloneOf", "Give only one of \"cloneOf\", \"adoptDisk\" and \"rbd\".");
        }
        if (Boolean.TRUE.equals(request.exclusive())) {
            throw VirtualDiskService.pooledAreNotExclusive();
        }
        String originName = request.cloneOf().virtualDisk();
        VirtualDisk origin = virtualDisks
                .find(originName)
                .orElseThrow(() -> Refusal.notFound("virtual disk", originName).onField("cloneOf.virtualDisk"));
        SnapshotStatus snapshot;
        try {
            snapshot = snapshots.require(origin, request.cloneOf().snapshot());
        } catch (Refusal refusal) {
            throw refusal.onField("cloneOf.snapshot");
        }
        String pool = pools.find(origin.poolId())
                .orElseThrow(() -> Refusal.notFound("virtual disk", originName))
                .name();
        if (request.pool() != null && !request.pool().equals(pool)) {
            throw Refusal.invalid(
                    "pool", "A clone lies in its origin's pool, which is \"%s\". Move it afterwards.".formatted(pool));
        }
        long sizeBytes = Objects.requireNonNullElse(request.sizeBytes(), snapshot.sizeBytes());
        if (sizeBytes < snapshot.sizeBytes()) {
            throw Refusal.invalid(
                    "sizeBytes", "A clone of this snapshot needs " + snapshot.sizeBytes() + " bytes or more.");
        }
        return service.carve(
                request.name(),
                pool,
                sizeBytes,
                !Boolean.FALSE.equals(request.thin()),
                request.takesDefaultCache(),
                new Command.SnapshotRef(origin.id(), snapshot.id()),
                null);
    }
}
