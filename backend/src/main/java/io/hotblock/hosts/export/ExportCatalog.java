package io.hotblock.hosts.export;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.StoredExport;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.PoolEvents.PoolOpened;
import io.hotblock.storage.pool.PoolEvents.PoolOpening;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.ExportNames;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskPlaced;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRenaming;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import jakarta.validation.Validator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Keeps each pooled virtual disk's export in its pool's catalog, so that it outlasts the data folder.
 *
 * <p>A change is stored and put in force first, since the pool may hang or be away, and reaches the catalog before its
 * request is answered, if it can. Of the two, the higher revision counts. They are compared when a pool opens, before
 * any host gets in, and again before each write, so an older store never overwrites the catalog.
 */
@Component
public class ExportCatalog {

    private static final Logger log = LoggerFactory.getLogger(ExportCatalog.class);
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("export-catalog-");
    private static final int PATIENCE_SECONDS = 10;

    private final Exports exports;
    private final ExportService service;
    private final VirtualDisks virtualDisks;
    private final Pools pools;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final Validator validator;
    private final Passes passes;

    /** What needs no writing. */
    private final Map<UUID, Entry> settled = new ConcurrentHashMap<>();

    private final Map<UUID, String> failures = new ConcurrentHashMap<>();

    private record Entry(UUID pool, String exportName, ExportVersion export) {

        String text() {
            return CatalogText.of(exportName, export);
        }
    }

    private record Recording(UUID virtualDisk) {}

    ExportCatalog(
            Exports exports,
            ExportService service,
            VirtualDisks virtualDisks,
            Pools pools,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            Validator validator) {
        this.exports = exports;
        this.service = service;
        this.virtualDisks = virtualDisks;
        this.pools = pools;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.validator = validator;
        passes = virtualDisks.newPasses();
    }

    /** Why its pool lacks the last change of its export, if that is so. Never blocks. */
    public Optional<String> whyUnrecorded(UUID virtualDisk) {
        return Optional.ofNullable(failures.get(virtualDisk))
                .filter(why ->
                        virtualDisks.find(virtualDisk).filter(this::isDue).isPresent());
    }

    /** Refuses if only its pool, which is away, can tell whether it has an export. */
    void requireKnown(VirtualDisk disk) {
        if (disk.poolId() != null && exports.of(disk.id()).equals(ExportVersion.NONE)) {
            requireOpenPool(disk);
        }
    }

    private void requireOpenPool(VirtualDisk disk) {
        if (!pools.isOpen(disk.poolId())) {
            throw pools.offline(pools.find(disk.poolId()).orElseThrow(() -> Refusal.notFound("pool", disk.poolId())));
        }
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile() {
        if (!passes.isDue(exports.changes())) {
            return;
        }
        for (VirtualDisk disk : virtualDisks.all()) {
            if (isDue(disk)) {
                passes.again();
                if (pools.isOpen(disk.poolId())) {
                    background.retry(new Recording(disk.id()), disk.poolId(), () -> attempt(disk.id(), false));
                }
            }
        }
    }

    /** Those of which {@link #whyUnrecorded} may have something to say. */
    public Set<UUID> failed() {
        return Set.copyOf(failures.keySet());
    }

    /** Waits for the pool's disks, unless they hang. What fails is tried again. */
    void record(UUID id) {
        if (virtualDisks.find(id).filter(this::isDue).isEmpty()) {
            return;
        }
        boolean hasEnded = CompletableFuture.runAsync(
                        () -> attempt(id, true), work -> THREADS.newThread(work).start())
                .thenApply(done -> true)
                .completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!hasEnded) {
            failures.putIfAbsent(id, "Its pool's disks do not answer.");
        }
    }

    private void attempt(UUID id, boolean isChange) {
        try {
            write(id, this::isDue);
        } catch (Refusal refusal) {
            // One that a move has taken from the pool that its record names has taken its export along.
            boolean hasMoved = !isChange && refusal.code().equals(Outcome.NOT_FOUND.code());
            if (!hasMoved
                    && virtualDisks.find(id).isPresent()
                    && !refusal.detail().equals(failures.put(id, refusal.detail()))) {
                log.warn(
                        "The export of virtual disk {} is in force, but not yet in its pool: {}", id, refusal.detail());
            }
        }
    }

    @EventListener
    void on(PoolOpening event) {
        Map<UUID, String> texts = textsOf(event.id());
        virtualDisks.all().stream()
                .filter(disk -> event.id().equals(disk.poolId()))
                .forEach(disk -> compare(disk, texts.get(disk.id())));
    }

    @EventListener
    void on(PoolOpened event) {
        passes.again();
        reconcile();
    }

    @EventListener
    void on(VirtualDiskPlaced event) {
        virtualDisks.find(event.id()).ifPresent(disk -> compare(disk, textOf(disk)));
        record(event.id());
    }

    /** The catalog must have the name that hosts know before the label loses it. */
    @EventListener
    void on(VirtualDiskRenaming event) {
        write(event.id(), disk -> disk.poolId() != null && !isSettled(disk));
    }

    @EventListener
    void on(VirtualDiskDeleted event) {
        settled.remove(event.id());
        failures.remove(event.id());
    }

    private boolean isDue(VirtualDisk disk) {
        boolean hasNothingToTell = exports.of(disk.id()).equals(ExportVersion.NONE)
                && disk.exportName().equals(disk.name());
        return disk.poolId() != null && !hasNothingToTell && !isSettled(disk);
    }

    private boolean isSettled(VirtualDisk disk) {
        return entryOf(disk).equals(settled.get(disk.id()));
    }

    private Entry entryOf(VirtualDisk disk) {
        return new Entry(disk.poolId(), disk.exportName(), exports.of(disk.id()).forPool());
    }

    /**
     * A text that cannot be read stays as it is, unless the store has an export. {@code text} is null if there is none.
     */
    private void compare(VirtualDisk disk, @Nullable String text) {
        settled.remove(disk.id());
        passes.again();
        if (text == null) {
            return;
        }
        Optional<ExportVersion> stored = CatalogText.read(text, validator);
        stored.ifPresent(export -> service.adopt(disk.id(), export));
        Entry entry = entryOf(disk);
        if (stored.isEmpty()) {
            log.warn(
                    "The export that its pool has for virtual disk \"{}\" is damaged, or from a later release.",
                    disk.name());
        }
        if (stored.isEmpty()
                ? entry.export().equals(ExportVersion.NONE.forPool())
                : entry.text().equals(text)) {
            settled.put(disk.id(), entry);
            failures.remove(disk.id());
        }
    }

    private void write(UUID id, Predicate<VirtualDisk> isWanted) {
        locks.run(
                new Recording(id), () -> virtualDisks.find(id).filter(isWanted).ifPresent(this::write));
    }

    private void write(VirtualDisk disk) {
        requireOpenPool(disk);
        String before = textOf(disk);
        Optional.ofNullable(before)
                .flatMap(text -> CatalogText.read(text, validator))
                .ifPresent(stored -> service.adopt(disk.id(), stored));
        Entry entry = entryOf(disk);
        // A stand-in must not replace the name that hosts know.
        String exportName =
                disk.awaitsExportName() ? ExportNames.in(before).orElse(disk.exportName()) : disk.exportName();
        try {
            store(disk, CatalogText.of(exportName, entry.export()), before);
        } catch (Refusal refusal) {
            if (refusal.code().equals(Outcome.NOT_ENOUGH_SPACE.code())) {
                // Rather no export than an earlier one, which may let more hosts in. The store's stays the newer.
                long older = entry.export().revision() - 1;
                store(disk, CatalogText.of(exportName, new ExportVersion(null, older, older, true)), before);
            }
            throw refusal;
        }
        settled.put(disk.id(), entry);
        failures.remove(disk.id());
    }

    private void store(VirtualDisk disk, String text, @Nullable String before) {
        // After a failure, what the engine shows may not be durable.
        if (!text.equals(before) || failures.containsKey(disk.id())) {
            placement.loopOf(disk.poolId()).control(new Command.SetExport(disk.poolId(), disk.id(), text), Void.class);
        }
    }

    /** Null if its pool has none for it. */
    private @Nullable String textOf(VirtualDisk disk) {
        String text =
                placement.loopOf(disk.poolId()).control(new Command.Export(disk.poolId(), disk.id()), String.class);
        return text.isEmpty() ? null : text;
    }

    private Map<UUID, String> textsOf(UUID pool) {
        return Stream.of(placement.loopOf(pool).control(new Command.Exports(pool), StoredExport[].class))
                .collect(Collectors.toMap(StoredExport::virtualDisk, StoredExport::text));
    }
}
