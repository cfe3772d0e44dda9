package io.hotblock.monitoring.support;

import io.hotblock.monitoring.support.collect.Evidence;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Component;

/** The newest bundles: in the data folder's support/, or in memory if that is full or hangs. */
@Component
class BundleStore {
    static final int KEPT = 5;

    private static final Logger log = LoggerFactory.getLogger(BundleStore.class);

    /** A bundle must not take the room that the store needs. */
    private static final long SPARE_BYTES = 64 << 20;

    private static final Pattern NAME =
            Pattern.compile("(\\d{1,15})_([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(_masked)?\\.zip");

    private final Path folder;
    private final Map<UUID, Kept> kept = new ConcurrentHashMap<>();

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Kept(SupportBundle bundle, byte @Nullable [] unsaved) {}

    BundleStore(ServeSettings settings) {
        folder = settings.dataDir().resolve("support");
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            Matcher name = NAME.matcher(file.getName());
            if (name.matches()) {
                var id = UUID.fromString(name.group(2));
                var created = Instant.ofEpochMilli(Long.parseLong(name.group(1)));
                kept.put(
                        id, new Kept(new SupportBundle(id, created, name.group(3) != null, file.length(), true), null));
            }
        }
    }

    /** Newest first. */
    List<SupportBundle> all() {
        return kept.values().stream()
                .map(Kept::bundle)
                .sorted(Comparator.comparing(SupportBundle::created).reversed())
                .toList();
    }

    SupportBundle require(UUID id) {
        return find(id).bundle();
    }

    /** One at a time. */
    UUID add(Instant created, boolean masked, byte[] zip) {
        var bundle = new SupportBundle(
                UUID.randomUUID(), Instant.ofEpochMilli(created.toEpochMilli()), masked, zip.length, true);
        List<SupportBundle> older = all();
        kept.values().removeIf(each -> !each.bundle().saved());
        List<SupportBundle> surplus =
                older.stream().filter(SupportBundle::saved).skip(KEPT - 1).toList();
        surplus.forEach(old -> kept.remove(old.id()));
        try {
            Evidence.apart("shelf", () -> save(bundle, zip, surplus))
                    .orTimeout(Evidence.patience().toSeconds(), TimeUnit.SECONDS)
                    .join();
            kept.put(bundle.id(), new Kept(bundle, null));
        } catch (CompletionException e) {
            log.warn(
                    "The support bundle stays in memory, as {} cannot take it: {}",
                    folder,
                    NestedExceptionUtils.getMostSpecificCause(e).toString());
            kept.put(
                    bundle.id(),
                    new Kept(new SupportBundle(bundle.id(), bundle.created(), masked, zip.length, false), zip));
        }
        return bundle.id();
    }

    /** A saved one is not read into memory, since many may be downloaded at once. */
    Resource archive(UUID id) {
        Kept found = find(id);
        Resource zip = found.unsaved() != null
                ? new ByteArrayResource(found.unsaved())
                : new FileSystemResource(fileOf(found.bundle()));
        if (!zip.exists()) {
            kept.remove(id);
            throw Refusal.notFound("support bundle", id);
        }
        return zip;
    }

    void delete(UUID id) throws IOException {
        SupportBundle bundle = require(id);
        if (bundle.saved()) {
            Files.deleteIfExists(fileOf(bundle));
        }
        kept.remove(id);
    }

    private Kept find(UUID id) {
        Kept found = kept.get(id);
        if (found == null) {
            throw Refusal.notFound("support bundle", id);
        }
        return found;
    }

    private void save(SupportBundle bundle, byte[] zip, List<SupportBundle> surplus) {
        Path draft = folder.resolve("bundle.new");
        try {
            for (SupportBundle old : surplus) {
                Files.deleteIfExists(fileOf(old));
            }
            Files.createDirectories(folder);
            Files.deleteIfExists(draft);
            if (folder.toFile().getUsableSpace() < zip.length + SPARE_BYTES) {
                throw new IOException("it is nearly full");
            }
            DurableFiles.createPrivate(draft);
            Files.write(draft, zip);
            DurableFiles.replace(draft, fileOf(bundle));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path fileOf(SupportBundle bundle) {
        return folder.resolve("%d_%s%s.zip"
                .formatted(bundle.created().toEpochMilli(), bundle.id(), bundle.masked() ? "_masked" : ""));
    }
}
