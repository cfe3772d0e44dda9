package io.hotblock.access.tls;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.problem.CommandFailure;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import jakarta.validation.constraints.Size;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The self-signed certificate and its key, so that hosts which trust it need not be given a new one. */
@Component
@Order(60)
class CertificateBackup implements BackupPart<CertificateBackup.Saved> {
    private final SelfSigned selfSigned;

    /** @param pem null if none was ever made */
    record Saved(@Size(max = 1 << 16) @Nullable String pem) {}

    CertificateBackup(ServeSettings settings) {
        selfSigned = new SelfSigned(settings);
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
        return new Saved(selfSigned
                .stored()
                .map(pair -> PemFiles.text(pair.key()) + PemFiles.text(pair.certificate()))
                .orElse(null));
    }

    @Override
    public void check(Saved saved) {
        if (saved.pem() != null) {
            pairIn(saved);
        }
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        if (saved.pem() != null) {
            restoration.attempt("self-signed certificate, from the next start on", () -> {
                try {
                    selfSigned.replace(pairIn(saved));
                } catch (CommandFailure e) {
                    throw Refusal.invalid("pem", e.getMessage());
                }
            });
        }
    }

    private static KeyAndCertificate pairIn(Saved saved) {
        try {
            return PemFiles.parse(saved.pem(), "the backup");
        } catch (CommandFailure e) {
            throw Refusal.invalid("pem", "Its self-signed certificate, or the key of that, cannot be read.");
        }
    }
}
