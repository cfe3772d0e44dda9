package io.hotblock.e2e.golden;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.IscsiClient;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * What the writer of a set of golden images and its readers agree on. Sets are never written again, so nothing here
 * may change its value.
 *
 * <pre>
 * data/, disks/   the data folder and the disks of an appliance that was killed
 * away/           a member of the pool "degraded", which has missed writes
 * contents/       the bytes of each virtual disk
 * facts.json      what the release said of itself: {@link Facts}
 * backup.json     its backup
 * vendor.pem      the key that its licence needs
 * </pre>
 */
final class Golden {
    /** Where a set was written. */
    static final Path HOME = Path.of("/srv");

    static final int WEBHOOK_PORT = 54_321;
    static final int MAIL_PORT = 54_325;
    static final String WEBHOOK_SECRET = "golden-signing-key";
    static final String PASSWORD = "golden-password";
    static final String CHAP_USER = "host";
    static final String CHAP_SECRET = "golden-secret";
    /** The session that holds the reservation of the virtual disk "reserved". */
    static final int HOLDER_ISID = 1;

    private static final int SERIAL_NUMBER_PAGE = 0x80;
    private static final int IDENTIFICATION_PAGE = 0x83;
    private static final int HEADER_BYTES = 4;

    private Golden() {}

    static Appliance start(Path folder) throws Exception {
        return Appliance.start(folder, Map.of(), "--license-key=" + folder.resolve("vendor.pem"));
    }

    /** A pool waits a while for a disk that is away. */
    static void awaitServing(Api api) throws Exception {
        Tools.waitFor("all virtual disks to be online", () -> {
            Thread.sleep(250);
            return api.get("/virtual-disks")
                    .valueStream()
                    .allMatch(disk -> disk.get("state").asString().equals("online"));
        });
    }

    static IscsiClient logIn(Appliance appliance, String name, int isid) throws Exception {
        String url = appliance
                .api()
                .get("/virtual-disks/" + name + "/export")
                .get("iscsiUrl")
                .asString();
        var host = new IscsiClient(url, isid);
        host.awaitLogin();
        return host;
    }

    /** The serial number and each designator by which a host knows a disk, in hexadecimal. */
    static List<String> identifiers(IscsiClient host) throws IOException {
        List<String> found = new ArrayList<>(List.of(HexFormat.of().formatHex(page(host, SERIAL_NUMBER_PAGE))));
        byte[] page = page(host, IDENTIFICATION_PAGE);
        int at = HEADER_BYTES;
        while (at < page.length) {
            int end = at + HEADER_BYTES + Byte.toUnsignedInt(page[at + 3]);
            found.add(HexFormat.of().formatHex(page, at, end));
            at = end;
        }
        return found;
    }

    private static byte[] page(IscsiClient host, int code) throws IOException {
        int bodyBytes = ByteBuffer.wrap(inquire(host, code, HEADER_BYTES)).getShort(2);
        return inquire(host, code, HEADER_BYTES + bodyBytes);
    }

    private static byte[] inquire(IscsiClient host, int code, int lengthBytes) throws IOException {
        byte[] page = new byte[lengthBytes];
        host.startReading(new byte[] {0x12, 1, (byte) code, (byte) (lengthBytes >> 8), (byte) lengthBytes, 0}, page);
        host.nextReply();
        return page;
    }
}
