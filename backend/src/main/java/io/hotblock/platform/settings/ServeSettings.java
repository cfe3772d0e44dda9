package io.hotblock.platform.settings;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code hotblock serve} was told. Paths are absolute.
 *
 * @param diskDir the folder whose files may be registered as disks; without it only block devices can
 * @param dataBinds the addresses on which hosts reach their virtual disks; never empty
 * @param advertiseHost the name or address that goes into the URLs of exports; an IPv6 address has no brackets
 * @param licenseKey the public key that licences must be signed with
 * @param tlsCertificate the appliance's certificate, in PEM; without it a self-signed one is made
 * @param tlsKey its private key, unless the certificate's file holds that too
 */
public record ServeSettings(
        Path dataDir,
        @Nullable Path diskDir,
        String httpBind,
        List<InetAddress> dataBinds,
        String advertiseHost,
        int httpPort,
        int nbdPort,
        int iscsiPort,
        @Nullable Path licenseKey,
        @Nullable Path tlsCertificate,
        @Nullable Path tlsKey) {

    public ServeSettings {
        dataBinds = List.copyOf(dataBinds);
    }

    public InetAddress httpAddress() {
        try {
            return InetAddress.getByName(httpBind);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("Not an address: " + httpBind, e);
        }
    }

    /** Passwords and tokens never cross a network in the clear. */
    public boolean https() {
        return !httpAddress().isLoopbackAddress();
    }

    /** With a self-signed certificate. */
    public ServeSettings(
            Path dataDir,
            @Nullable Path diskDir,
            String httpBind,
            List<InetAddress> dataBinds,
            String advertiseHost,
            int httpPort,
            int nbdPort,
            int iscsiPort,
            @Nullable Path licenseKey) {
        this(
                dataDir,
                diskDir,
                httpBind,
                dataBinds,
                advertiseHost,
                httpPort,
                nbdPort,
                iscsiPort,
                licenseKey,
                null,
                null);
    }
}
