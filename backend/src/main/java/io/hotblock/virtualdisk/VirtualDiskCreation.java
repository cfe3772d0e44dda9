package io.hotblock.virtualdisk;

import io.hotblock.engine.Command.Claim;
import io.hotblock.engine.Placement;
import io.hotblock.problem.Refusal;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Checks a request for a virtual disk, and carries it out. */
@Component
public class VirtualDiskCreation {
    private final VirtualDiskAdmin admin;
    private final VirtualDiskViews views;
    private final Placement placement;

    VirtualDiskCreation(VirtualDiskAdmin admin, VirtualDiskViews views, Placement placement) {
        this.admin = admin;
        this.views = views;
        this.placement = placement;
    }

    public VirtualDiskView create(NewVirtualDisk request) {
        VirtualDisk disk = make(request);
        return views.of(List.of(disk), placement.snapshot()).get(0);
    }

    private VirtualDisk make(NewVirtualDisk request) {
        if (Stream.of(request.pool(), request.adoptDisk(), request.rbd())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Refusal.invalid("pool", "Give either \"pool\" and \"sizeBytes\", or \"adoptDisk\", or \"rbd\".");
        }
        boolean exclusive = Boolean.TRUE.equals(request.exclusive());
        RbdRequest rbd = request.rbd();
        if (rbd != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "A virtual disk on an RBD image starts with the size of the image.");
            }
            return admin.useImage(request.name(), rbd.toImage(), exclusive, Claim.asked(rbd.takeOver()));
        }
        if (request.adoptDisk() != null) {
            if (request.sizeBytes() != null) {
                throw Refusal.invalid("sizeBytes", "An adopted virtual disk has the size of its disk.");
            }
            return admin.adopt(request.name(), request.adoptDisk(), exclusive);
        }
        if (request.sizeBytes() == null) {
            throw Refusal.invalid("sizeBytes", "A virtual disk in a pool needs a size.");
        }
        if (exclusive) {
            throw Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
        }
        return admin.carve(request.name(), request.pool(), request.sizeBytes());
    }
}
