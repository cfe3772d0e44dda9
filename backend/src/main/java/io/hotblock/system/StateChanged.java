package io.hotblock.system;

import java.util.UUID;

/**
 * Something has left its state, or was not online at the start.
 *
 * @param id a cache goes by its virtual disk's id and name
 * @param state the word that the API shows
 * @param reason why it is not online, if that is known
 */
public record StateChanged(Subject subject, UUID id, String name, String state, String reason) {
    public enum Subject {
        DISK,
        POOL,
        VIRTUAL_DISK,
        CACHE,
        SHARED_CACHE
    }
}
