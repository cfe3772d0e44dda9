package io.hotblock.tls;

import io.hotblock.backup.BackupPart;
import io.hotblock.backup.Restoration;
import io.hotblock.problem.CommandFailure;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.ServeSettings;
import jakarta.validation.constraints.Size;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The self-signed certificate and its key, so that hosts which trust it need not be given a new one. */
@Component
@Order(60)
class CertificateBackup implements BackupPart<CertificateBackup.Saved> {
    private final ServeSettings settings;

    /** @param pem null if none was ever made */
    record Saved(@Size(max = 1 << 16) @Nullable String pem) {}

    CertificateBackup(ServeSettings settings) {
        this.settings = settings;
    }

    @Override
    public String name() {
        return "certificate";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(new SelfSigned(settings)
                .stored()
                .map(identity -> PemFiles.text(identity.key()) + PemFiles.text(identity.certificate()))
                .orElse(null));
    }

    @Override
    public void check(Saved saved) {
        if (saved.pem() != null) {
            identityIn(saved);
        }
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        if (saved.pem() != null) {
            restoration.attempt("self-signed certificate, from the next start on", () -> {
                try {
                    new SelfSigned(settings).replace(identityIn(saved));
                } catch (CommandFailure e) {
                    throw Refusal.invalid("pem", e.getMessage());
                }
            });
        }
    }

    private static Identity identityIn(Saved saved) {
        try {
            return PemFiles.parse(saved.pem(), "the backup");
        } catch (CommandFailure e) {
            throw Refusal.invalid("pem", "Its self-signed certificate, or the key of that, cannot be read.");
        }
    }
}
