package io.hotblock.appliance.peer;

import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/peers")
@Tag(name = "Replication")
class PeerRoutes {
    private static final String CERTIFICATE = "The peer's certificate in PEM, or its SHA-256 fingerprint. "
            + "Without it, an https peer is refused with certificate-unconfirmed and the fingerprint that it shows.";
    private static final int MAX_URL_CHARS = 300;
    private static final int MAX_CERTIFICATE_CHARS = 32 << 10;

    private final Peers peers;
    private final PeerService service;
    private final PeerUsers users;
    private final ETags tags;

    record NewPeer(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @NotNull @Size(max = MAX_URL_CHARS) String url,
            @NotNull String token,

            @Schema(description = CERTIFICATE) @Nullable @Size(max = MAX_CERTIFICATE_CHARS)
            String certificate) {}

    record PeerChange(
            @Nullable @Size(max = MAX_URL_CHARS) String url,
            @Nullable String token,

            @Schema(description = CERTIFICATE) @Nullable @Size(max = MAX_CERTIFICATE_CHARS)
            String certificate) {}

    @Schema(name = "Peer")
    record PeerView(String name, String url, @Nullable String fingerprint, List<String> virtualDisks, String etag)
            implements Tagged {}

    PeerRoutes(Peers peers, PeerService service, PeerUsers users, ETags tags) {
        this.peers = peers;
        this.service = service;
        this.users = users;
        this.tags = tags;
    }

    @GetMapping
    @Operation(summary = "List the appliances that replicas can be sent to")
    List<PeerView> listPeers() {
        return peers.all().stream().map(this::view).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Add a peer; it must answer")
    PeerView addPeer(@Valid @RequestBody NewPeer body) {
        return view(service.add(PeerRules.check(body.name(), body.url(), body.token(), body.certificate())));
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a peer")
    PeerView getPeer(@PathVariable String name) {
        return view(peers.clientOf(name).peer());
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Change a peer's address, token or certificate; it must answer")
    PeerView changePeer(@PathVariable String name, @Valid @RequestBody PeerChange body, Conditions conditions) {
        return view(service.change(name, body.url(), body.token(), body.certificate(), conditions));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a peer; its replicas stay there")
    void deletePeer(@PathVariable String name, Conditions conditions) {
        service.delete(name, conditions);
    }

    @PostMapping("/{name}/test")
    @Operation(summary = "Test a peer; the reply lists its pools")
    Inbound.Greeting testPeer(@PathVariable String name) {
        return service.test(peers.clientOf(name));
    }

    private PeerView view(Peer peer) {
        return new PeerView(
                peer.name(), peer.url(), peer.fingerprint(), users.virtualDisksOf(peer.name()), tags.of(peer));
    }
}
