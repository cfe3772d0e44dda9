package io.hotblock.e2e.soak;

/** What a soak must have gone through. */
enum Event {
    CACHE_CHANGED("cache changed"),
    CACHE_REMOVED("cache removed"),
    SHARED_SSDS_CHANGED("shared SSDs changed"),
    SHARED_CACHE_RESHAPED("shared cache resized and mirrored anew"),
    CACHE_SHARED("own cache shared"),
    SSD_FAILED("SSD failed"),
    SSD_RETURNED("SSD returned"),
    POOL_DISK_FAILED("pool disk failed"),
    POOL_DISK_RETURNED("pool disk returned"),
    SNAPSHOT_TAKEN("snapshot taken"),
    SNAPSHOT_DELETED("snapshot deleted"),
    CLONE_MADE("clone made"),
    CLONE_DELETED("clone deleted"),
    LIMITS_CHANGED("limits changed"),
    HOST_VANISHED("host vanished"),
    KILLED("service killed"),
    STOPPED("service stopped");

    private final String words;

    Event(String words) {
        this.words = words;
    }

    @Override
    public String toString() {
        return words;
    }
}
