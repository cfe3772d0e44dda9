package io.hotblock.storage.virtualdisk;

/**
 * Where a Ceph RBD image is.
 *
 * @param config the path of a {@code ceph.conf}, which leads to the monitors and to the user's keyring
 * @param user without {@code client.} in front
 */
public record RbdImage(String config, String user, String pool, String image) {
    boolean isSameImage(RbdImage other) {
        return other != null && config.equals(other.config) && pool.equals(other.pool) && image.equals(other.image);
    }
}
