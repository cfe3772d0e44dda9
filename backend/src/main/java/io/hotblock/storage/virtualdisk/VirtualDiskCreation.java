package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command.ImageClaim;
import io.hotblock.platform.problem.Refusal;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Checks a request for a virtual disk, and carries it out. */
@Component
public class VirtualDiskCreation {
    private final VirtualDiskService service;
    private final VirtualDiskViews views;

    VirtualDiskCreation(VirtualDiskService service, VirtualDiskViews views) {
        this.service = service;
        this.views = views;
    }

    public VirtualDiskView create(NewVirtualDisk request) {
        return views.of(make(request));
    }

    private VirtualDisk make(NewVirtualDisk request) {
        if (Stream.of(request.pool(), request.adoptDisk(), request.rbd())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Refusal.invalid("pool", "Give either \"pool\" and \"sizeBytes\", or \"adoptDisk\", or \"rbd\".");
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
            throw Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
        }
        return service.carve(request.name(), request.pool(), request.sizeBytes(), thin);
    }
}
