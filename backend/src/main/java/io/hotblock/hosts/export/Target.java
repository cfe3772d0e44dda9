package io.hotblock.hosts.export;

import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk as an iSCSI login sees it.
 *
 * @param chap what the host must prove
 * @param mutualChap what the appliance proves if the host asks
 */
public record Target(
        String name,
        UUID virtualDiskId,
        String virtualDisk,
        List<Network> allow,
        @Nullable ChapAccount chap,
        @Nullable ChapAccount mutualChap) {}
