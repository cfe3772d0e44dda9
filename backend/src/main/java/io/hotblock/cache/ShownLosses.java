package io.hotblock.cache;

import io.hotblock.etag.Conditions;
import io.hotblock.etag.ETags;
import io.hotblock.job.Job;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.UUID;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;

/** Gives a loss an ETag, so that no more is given up than the admin was shown. */
@Component
class ShownLosses {
    private final VirtualDisks virtualDisks;
    private final Losses losses;
    private final Turns turns;
    private final ETags tags;

    ShownLosses(VirtualDisks virtualDisks, Losses losses, Turns turns, ETags tags) {
        this.virtualDisks = virtualDisks;
        this.losses = losses;
        this.turns = turns;
        this.tags = tags;
    }

    ResponseEntity<Loss> show(String name) {
        UUID id = virtualDisks.require(name).id();
        Loss loss = losses.of(name);
        return ResponseEntity.ok().eTag(tags.of(List.of(id, loss))).body(loss);
    }

    Job accept(String name, String confirmation, Conditions conditions) {
        UUID id = virtualDisks.require(name).id();
        return turns.call(id, () -> {
            conditions.require("The list of what would be lost", List.of(id, losses.of(name)));
            return losses.accept(name, confirmation);
        });
    }
}
