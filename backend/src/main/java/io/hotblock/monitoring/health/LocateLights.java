package io.hotblock.monitoring.health;

import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Drives;
import jakarta.annotation.PreDestroy;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.stereotype.Component;

/** The lights by which an enclosure points out a bay. One thread waits for enclosures, which can hang. */
@Component
class LocateLights {
    private static final int PATIENCE_SECONDS = 10;

    private final Drives drives;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(BackgroundTasks.daemons("enclosure-"));

    LocateLights(Drives drives) {
        this.drives = drives;
    }

    boolean isOn(Disk disk) {
        Path light = lightOf(disk);
        return ask(disk, light, () -> read(light));
    }

    /** Returns what the enclosure then reports: the kernel accepts the write whether or not it obeys. */
    boolean set(Disk disk, boolean on) {
        Path light = lightOf(disk);
        return ask(disk, light, () -> {
            Files.writeString(light, on ? "1" : "0", StandardOpenOption.WRITE);
            return read(light);
        });
    }

    @PreDestroy
    void stop() {
        thread.shutdown();
    }

    private static boolean read(Path light) throws IOException {
        return !Files.readString(light).strip().equals("0");
    }

    private Path lightOf(Disk disk) {
        return drives.locateLight(disk)
                .orElseThrow(() -> disk.refusal("no-locate-light", "is in no enclosure that has a locate light."));
    }

    private boolean ask(Disk disk, Path light, Callable<Boolean> question) {
        Future<Boolean> answer = thread.submit(question);
        String why;
        try {
            return answer.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            why = e.getCause() instanceof AccessDeniedException
                    ? "Hotblock's user may not write " + light
                    : e.getCause().getMessage();
        } catch (TimeoutException e) {
            why = "the enclosure did not answer within " + PATIENCE_SECONDS + " seconds";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            why = "the wait was interrupted";
        }
        answer.cancel(false);
        throw disk.refusal("io-error", "has a locate light that is out of reach: " + why + ".");
    }
}
