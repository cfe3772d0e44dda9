package io.hotblock.monitoring.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.monitoring.support.collect.Collector;
import io.hotblock.monitoring.support.collect.Evidence;
import io.hotblock.monitoring.support.findings.Summary;
import io.hotblock.monitoring.support.privacy.Mask;
import io.hotblock.monitoring.support.privacy.Redactor;
import io.hotblock.monitoring.support.privacy.SecretScrubber;
import io.hotblock.platform.job.JobContext;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Makes a bundle's zip, in memory, since the data folder may be the very thing that is wrong.
 *
 * @param noService why the service does not make it; null if it does
 */
record Archive(
        Path dataDir,
        Callable<Connection> store,
        boolean masked,
        @Nullable String noService) {
    /** Of all collected files together, unpacked. */
    static final int MAX_BYTES = 48 << 20;

    record Listing(String file, int sizeBytes, List<String> gaps) {}

    byte[] make(List<Collector> subjects, Instant now, @Nullable JobContext job) {
        var secrets = new SecretScrubber();
        List<Collector> collectors = new ArrayList<>(subjects);
        // These fill nothing, but may hang or fail as the others do, and the report must say so.
        collectors.add(new Collector("(secrets in files, to scrub)", 0, unused -> secrets.learnFromFiles(dataDir)));
        collectors.add(new Collector("(secrets in the store, to scrub)", 0, unused -> secrets.learnFromStore(store)));
        Evidence evidence = Evidence.gather(collectors, now, job);
        var redactor = new Redactor(secrets, masked ? maskFor(evidence, secrets) : null);

        Map<String, byte[]> files = new LinkedHashMap<>();
        Map<String, List<String>> gaps = new LinkedHashMap<>();
        long totalBytes = 0;
        for (var item : evidence.items().entrySet()) {
            List<String> missing = new ArrayList<>(
                    item.getValue().gaps().stream().map(redactor::clean).toList());
            gaps.put(item.getKey(), missing);
            if (!item.getValue().content().isMissingNode()) {
                byte[] bytes = bytes(redactor.clean(item.getValue().content()));
                if (totalBytes + bytes.length > MAX_BYTES) {
                    missing.add("It is left out, to keep the bundle to its size limit.");
                } else {
                    totalBytes += bytes.length;
                    files.put(item.getKey(), bytes);
                }
            }
        }
        Map<String, byte[]> all = new LinkedHashMap<>();
        all.put(
                "summary.txt",
                Summary.of(evidence, redactor::clean, masked, noService, gaps).getBytes(UTF_8));
        all.put("contents.json", bytes(JsonMapper.shared().valueToTree(listings(files, gaps))));
        all.putAll(files);
        return zip(all);
    }

    private static Mask maskFor(Evidence evidence, SecretScrubber secrets) {
        var mask = new Mask();
        secrets.servers().forEach(mask::learnHost);
        evidence.items().values().forEach(item -> mask.learn(item.content()));
        return mask;
    }

    private static List<Listing> listings(Map<String, byte[]> files, Map<String, List<String>> gaps) {
        return gaps.entrySet().stream()
                .filter(each ->
                        files.containsKey(each.getKey()) || !each.getValue().isEmpty())
                .map(each -> new Listing(
                        each.getKey(), files.getOrDefault(each.getKey(), new byte[0]).length, each.getValue()))
                .toList();
    }

    private static byte[] bytes(JsonNode content) {
        return (content.isString() ? content.asString() : content.toPrettyString() + "\n").getBytes(UTF_8);
    }

    private static byte[] zip(Map<String, byte[]> files) {
        var bytes = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(bytes)) {
            for (var file : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
