package io.hotblock.platform.backup;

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

    /**
     * Throws a refusal for what no appliance could take, beyond the record's constraints. All parts are checked before
     * the first is restored, so this must not rest on what the appliance has.
     */
    default void check(T saved) {}

    /** Destroys no data, and can be repeated. */
    void restore(T saved, Restoration restoration);
}
