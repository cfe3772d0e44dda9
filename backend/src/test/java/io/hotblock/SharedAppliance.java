package io.hotblock;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** For a class whose tests can share one appliance. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class SharedAppliance {
    protected TestAppliance box;

    @BeforeAll
    void startAppliance(@TempDir Path folder) {
        box = TestAppliance.start(folder);
    }

    @AfterAll
    void stopAppliance() {
        box.close();
    }
}
