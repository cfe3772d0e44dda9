package io.hotblock.e2e.golden;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Ports;
import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A set of {@link Golden} images in a test's folder, with its channels turned to ports that are the test's own. */
final class Unpacked implements AutoCloseable {
    final Path folder;
    final List<Call> webhookCalls = new CopyOnWriteArrayList<>();

    private final HttpServer webhook;
    private final int mailPort = Ports.reserve();

    record Call(String signature, String body) {}

    Unpacked(Path archive, Path folder) throws Exception {
        this.folder = folder.toRealPath();
        Tools.run("tar", "--extract", "--xz", "--no-same-owner", "--file", archive, "--directory", folder);
        webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        webhook.createContext("/alerts", exchange -> {
            webhookCalls.add(new Call(
                    exchange.getRequestHeaders().getFirst("X-Hotblock-Signature"),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        webhook.start();
    }

    /** Makes it an upgrade in place: the store then names the disks where they are. Its schema stays as it was. */
    void moveStoreHere() throws Exception {
        String sql = """
                update disk set path = replace(path, '%s/', '%s/');
                update alert_channels set settings = replace(replace(settings, ':%d', ':%d'), ':%d', ':%d');
                """.formatted(
                        Golden.HOME,
                        folder.toString().replace("'", "''"),
                        Golden.WEBHOOK_PORT,
                        webhook.getAddress().getPort(),
                        Golden.MAIL_PORT,
                        mailPort);
        Tools.run(
                Path.of(System.getProperty("java.home"), "bin/java"),
                "-XX:TieredStopAtLevel=1",
                "-Dfile.encoding=UTF-8",
                "-cp",
                Appliance.LAUNCHER.resolveSibling("../lib/hotblock.jar"),
                "org.h2.tools.RunScript",
                "-url",
                "jdbc:h2:" + folder.resolve("data/hotblock") + ";IFEXISTS=TRUE",
                "-user",
                "hotblock",
                "-script",
                Files.writeString(folder.resolve("move.sql"), sql));
    }

    void loseDataFolder() throws IOException {
        Files.move(folder.resolve("data"), folder.resolve("lost"));
    }

    Facts facts() throws IOException {
        return JsonMapper.shared().readValue(withOwnPorts("facts.json"), Facts.class);
    }

    JsonNode backup() throws IOException {
        return JsonMapper.shared().readTree(withOwnPorts("backup.json"));
    }

    /** By the name of the virtual disk. */
    List<Path> contents() throws IOException {
        try (var files = Files.list(folder.resolve("contents"))) {
            return files.sorted().toList();
        }
    }

    @Override
    public void close() {
        webhook.stop(0);
    }

    private String withOwnPorts(String file) throws IOException {
        return Files.readString(folder.resolve(file))
                .replace(
                        ":" + Golden.WEBHOOK_PORT + "/",
                        ":" + webhook.getAddress().getPort() + "/")
                .replace("\"port\":" + Golden.MAIL_PORT, "\"port\":" + mailPort);
    }
}
