package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A guest's SCSI drives, over files, which can be pulled with no warning and put back. A name is also a serial. */
final class DriveBays {
    private final Path folder;
    private final Path monitor;
    private final Map<String, Map<String, Object>> drives = new LinkedHashMap<>();

    DriveBays(Path folder, long sizeBytes, List<String> names) throws IOException {
        this.folder = folder;
        monitor = folder.resolve("monitor");
        for (String name : names) {
            Tools.sparseFile(folder.resolve(name), sizeBytes);
            drives.put(
                    name,
                    Map.of(
                            "driver",
                            "scsi-hd",
                            "id",
                            name,
                            "drive",
                            name + "-file",
                            "serial",
                            name,
                            "scsi-id",
                            drives.size(),
                            "wwn",
                            0x5000_0000_0000_0001L + drives.size()));
        }
    }

    /** QEMU's options. */
    List<String> hardware() {
        List<String> options =
                new ArrayList<>(List.of("-qmp", "unix:" + monitor + ",server=on,wait=off", "-device", "virtio-scsi"));
        drives.forEach((name, drive) -> options.addAll(List.of(
                "-blockdev",
                "driver=file,node-name=%s-file,filename=%s".formatted(name, folder.resolve(name)),
                "-device",
                JsonMapper.shared().writeValueAsString(drive))));
        return options;
    }

    void pull(String name) throws IOException {
        tell("device_del", Map.of("id", name));
    }

    void putBack(String name) throws IOException {
        tell("device_add", drives.get(name));
    }

    private void tell(String command, Map<String, Object> arguments) throws IOException {
        try (var channel = SocketChannel.open(UnixDomainSocketAddress.of(monitor))) {
            var replies = new BufferedReader(Channels.newReader(channel, UTF_8));
            for (var request : List.of(
                    Map.of("execute", "qmp_capabilities"), Map.of("execute", command, "arguments", arguments))) {
                Channels.newOutputStream(channel).write(JsonMapper.shared().writeValueAsBytes(request));
                JsonNode reply;
                do {
                    reply = JsonMapper.shared().readTree(replies.readLine());
                } while (reply.has("QMP") || reply.has("event"));
                assertThat(reply.has("return")).as("%s: %s", command, reply).isTrue();
            }
        }
    }
}
