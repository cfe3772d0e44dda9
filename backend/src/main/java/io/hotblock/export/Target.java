package io.hotblock.export;

import org.jspecify.annotations.Nullable;

/**
 * A virtual disk as an iSCSI login sees it.
 *
 * @param chap what the host must prove
 * @param mutualChap what the appliance proves if the host asks
 */
public record Target(
        String name,
        String virtualDisk,
        @Nullable ChapAccount chap,
        @Nullable ChapAccount mutualChap) {}
