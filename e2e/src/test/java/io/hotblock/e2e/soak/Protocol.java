package io.hotblock.e2e.soak;

import io.hotblock.e2e.BlockClient;
import io.hotblock.e2e.IscsiClient;
import io.hotblock.e2e.NbdClient;
import java.io.IOException;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

enum Protocol {
    NBD,
    ISCSI;

    String apiName() {
        return name().toLowerCase(Locale.ROOT);
    }

    BlockClient connect(JsonNode export) throws IOException {
        if (this == NBD) {
            return new NbdClient(export.get("nbdUrl").asString());
        }
        IscsiClient client = new IscsiClient(export.get("iscsiUrl").asString(), 1);
        client.awaitLogin();
        return client;
    }

    boolean writesDurably(JsonNode export) {
        return export.get("durableWrites")
                .valueStream()
                .anyMatch(protocol -> protocol.asString().equals(apiName()));
    }

    @Override
    public String toString() {
        return this == NBD ? "NBD" : "iSCSI";
    }
}
