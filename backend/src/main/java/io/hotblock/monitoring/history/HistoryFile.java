package io.hotblock.monitoring.history;

import io.hotblock.platform.store.DurableFiles;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The charts' file. It is apart from the store, so that neither its size nor its loss touches the configuration. */
final class HistoryFile {
    private static final Logger log = LoggerFactory.getLogger(HistoryFile.class);
    private static final int VERSION = 1;

    private final Path file;
    private boolean isOfAnotherVersion;

    HistoryFile(Path dataDir) {
        file = dataDir.resolve("history.gz");
    }

    Map<UUID, History> load() {
        try (var bytes = Files.newInputStream(file);
                var in = new DataInputStream(new BufferedInputStream(new GZIPInputStream(bytes)))) {
            if (in.readInt() != VERSION) {
                isOfAnotherVersion = true;
                log.warn("{} is from another version. Charts are not kept until it is moved away.", file);
                return Map.of();
            }
            Map<UUID, History> histories = new HashMap<>();
            // Reading to the very end makes gzip compare its checksum.
            while (in.read() != -1) {
                History history = new History();
                histories.put(new UUID(in.readLong(), in.readLong()), history);
                history.read(in);
            }
            return histories;
        } catch (NoSuchFileException firstStart) {
            return Map.of();
        } catch (IOException e) {
            log.warn("The charts start empty, as {} cannot be read: {}", file, e.toString());
            return Map.of();
        }
    }

    void save(Map<UUID, History> histories) {
        if (isOfAnotherVersion) {
            return;
        }
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        try {
            try (var bytes = Files.newOutputStream(draft);
                    var out = new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
                out.writeInt(VERSION);
                for (var entry : histories.entrySet()) {
                    out.write(0);
                    out.writeLong(entry.getKey().getMostSignificantBits());
                    out.writeLong(entry.getKey().getLeastSignificantBits());
                    entry.getValue().write(out);
                }
            }
            DurableFiles.replace(draft, file);
        } catch (IOException e) {
            log.warn("The charts could not be saved to {}: {}", file, e.toString());
        }
    }
}
