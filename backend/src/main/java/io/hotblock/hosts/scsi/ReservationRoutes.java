package io.hotblock.hosts.scsi;

import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/virtual-disks/{name}/reservations")
@Tag(name = "Exports")
class ReservationRoutes {
    private static final Logger log = LoggerFactory.getLogger(ReservationRoutes.class);

    private final VirtualDisks virtualDisks;
    private final ReservationStore store;
    private final LogicalUnits units;
    private final ETags tags;

    record ReservationStatus(@Nullable Reservation reservation, List<Registration> registrations, String etag)
            implements Tagged {}

    /** Where all registrants hold it, it has no initiator and its key is zero. */
    record Reservation(ReservationType type, @Nullable String initiator, String key) {}

    record Registration(String initiator, int portalGroup, String key) {}

    ReservationRoutes(VirtualDisks virtualDisks, ReservationStore store, LogicalUnits units, ETags tags) {
        this.virtualDisks = virtualDisks;
        this.store = store;
        this.units = units;
        this.tags = tags;
    }

    @GetMapping
    @Operation(summary = "Show a virtual disk's SCSI persistent reservation, and the hosts that are registered")
    ReservationStatus getReservations(@PathVariable String name) {
        UUID id = virtualDisks.require(name).id();
        Reservations now = store.of(id);
        String holder = now.holder() == null ? null : now.holder().initiator();
        Reservation reservation = now.type() == null ? null : new Reservation(now.type(), holder, hex(now.holderKey()));
        List<Registration> registrations = now.keys().entrySet().stream()
                .map(entry -> new Registration(
                        entry.getKey().initiator(), entry.getKey().portalGroup(), hex(entry.getValue())))
                .toList();
        return new ReservationStatus(
                reservation, registrations, tags.of(Arrays.asList(id, reservation, registrations)));
    }

    @DeleteMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Clear the reservation and all registrations, which lets fenced hosts write again")
    void clearReservations(@PathVariable String name) {
        units.clearReservations(virtualDisks.require(name).id());
        log.warn("An admin cleared the persistent reservations of {}", name);
    }

    private static String hex(long key) {
        return "0x%016x".formatted(key);
    }
}
