package io.hotblock.appliance.replica;

import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.engine.LoopPlacement;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import java.io.IOException;
import java.util.Comparator;
import java.util.UUID;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** All that a replication token reaches. Only appliances call these, so they are no part of the API's description. */
@RestController
@RequestMapping(InboundCaller.ROUTES)
@Hidden
class InboundRoutes {
    private final Offers offers;
    private final Transfers transfers;
    private final LoopPlacement placement;

    InboundRoutes(Offers offers, Transfers transfers, LoopPlacement placement) {
        this.offers = offers;
        this.transfers = transfers;
        this.placement = placement;
    }

    @PostMapping(Inbound.GREETINGS)
    Inbound.Greeting greet() {
        return new Inbound.Greeting(placement.state().pools().values().stream()
                .map(pool -> new Inbound.PeerPool(pool.name(), pool.freeBytes()))
                .sorted(Comparator.comparing(Inbound.PeerPool::name))
                .toList());
    }

    @PostMapping(Inbound.INQUIRIES)
    Inbound.Standing inquire(@Valid @RequestBody Inbound.Source source, HttpServletRequest request) {
        return offers.inquire(source, InboundCaller.of(request));
    }

    @PostMapping(Inbound.OFFERS)
    Inbound.Accepted offer(@Valid @RequestBody Inbound.Offer offer, HttpServletRequest request) {
        return offers.accept(offer, InboundCaller.of(request));
    }

    /** Admission has read the body, and cut off one that is too large. */
    @PostMapping(Inbound.CHUNKS)
    Inbound.Position receive(@PathVariable UUID transfer, HttpServletRequest request) throws IOException {
        return transfers.receive(transfer, request.getInputStream().readAllBytes(), InboundCaller.of(request));
    }

    @PostMapping(Inbound.COMPLETION)
    Inbound.Completed complete(
            @PathVariable UUID transfer, @Valid @RequestBody Inbound.Position end, HttpServletRequest request) {
        return transfers.complete(transfer, end, InboundCaller.of(request));
    }
}
