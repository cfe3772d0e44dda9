package io.hotblock.hosts.export;

import org.jspecify.annotations.Nullable;

/**
 * The host's side of an iSCSI session.
 *
 * @param name as {@link IscsiNames#normalise} gives it
 * @param proven what it has shown that it knows; null without CHAP
 */
public record Initiator(
        String name, long isid, int portalGroup, @Nullable ChapAccount proven) {

    /** A virtual disk has one session at most on each path (RFC 7143, 4.4.3). */
    boolean sharesPathWith(@Nullable Initiator other) {
        return other != null && name.equals(other.name) && isid == other.isid && portalGroup == other.portalGroup;
    }
}
