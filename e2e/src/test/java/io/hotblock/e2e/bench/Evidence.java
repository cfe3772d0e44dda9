package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Api;
import tools.jackson.databind.JsonNode;

/** A virtual disk's statistics around a round. They show whether the round measured what it claims to. */
record Evidence(Api api, String disk, Load load, JsonNode before, JsonNode after) {
    static final double LEAST_SHARE = 0.99;

    interface Check {
        void verify(Evidence evidence) throws Exception;
    }

    /** The share of the bytes read that came from the SSDs, or 1 if none were read. */
    static double hitShare(JsonNode before, JsonNode after) {
        long readBytes = growth(before, after, "readBytes");
        long hitBytes = growth(before, after, "readHitBytes") - growth(before, after, "prefetchHitBytes");
        return readBytes == 0 ? 1 : (double) hitBytes / readBytes;
    }

    /** Reads came from the SSDs, and writes went to them. */
    void ofHits() throws Exception {
        ofWriteBack();
        require(hitShare(before, after) >= LEAST_SHARE, "reads were not hits");
    }

    /** Writes went to the SSDs. */
    void ofWriteBack() throws Exception {
        ofService();
        if (load.writePercent() > 0) {
            String mode = api.get("/virtual-disks/" + disk + "/ssd-cache")
                    .required("activeMode")
                    .asString();
            require(mode.equals("write-back"), "the cache was in " + mode);
            require(grew("ssdWriteBytes") >= LEAST_SHARE * grew("writeBytes"), "writes passed the cache by");
        }
    }

    /** The hard disks did the work. */
    void ofMisses() {
        ofService();
        require(grew("backingReadBytes") >= 0.9 * grew("readBytes"), "reads were not misses");
        require(grew("backingWriteBytes") >= grew("writeBytes"), "writes did not reach the hard disk");
    }

    private void ofService() {
        require(grew("readBytes") + grew("writeBytes") > 0, "no request arrived");
        require(grew("failedRequests") + grew("checksumErrors") == 0, "there were errors");
    }

    private long grew(String field) {
        return growth(before, after, field);
    }

    private static long growth(JsonNode before, JsonNode after, String field) {
        return after.required(field).asLong() - before.required(field).asLong();
    }

    private void require(boolean holds, String otherwise) {
        assertThat(holds)
                .withFailMessage("%s on %s: %s.%nBefore: %s%nAfter: %s", load.name(), disk, otherwise, before, after)
                .isTrue();
    }
}
