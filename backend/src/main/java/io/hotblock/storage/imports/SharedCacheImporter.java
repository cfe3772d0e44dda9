package io.hotblock.storage.imports;

import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.platform.job.Job;
import java.util.UUID;

/** Imports shared caches: by themselves, or ahead of the first virtual disk that needs one. */
public interface SharedCacheImporter {
    Job start(UUID id);

    /** With none of its SSDs to be found, the virtual disk's label tells which to wait for. */
    void bringAlong(CacheRecord tenant);
}
