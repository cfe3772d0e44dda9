package io.hotblock.backup;

/**
 * One feature's share of a backup. Parts are restored in their {@code @Order}. A backup holds nothing that the disks'
 * labels do, since an old copy of that could bring old data back.
 *
 * @param <T> a record, with validation constraints; later versions must keep reading what it wrote
 */
public interface BackupPart<T> {
    String name();

    Class<T> type();

    T save();

    /** Deletes nothing, and can be repeated. */
    void restore(T saved, Restoration restoration);
}
