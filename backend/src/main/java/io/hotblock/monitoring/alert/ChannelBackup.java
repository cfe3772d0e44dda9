package io.hotblock.monitoring.alert;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.Map;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Alert channels, with their secrets. */
@Component
@Order(70)
class ChannelBackup implements BackupPart<ChannelBackup.Saved> {
    private final Channels channels;

    record Saved(@NotNull @Size(max = Channels.MAX_CHANNELS) Map<String, @NotNull @Valid Channel> channels) {}

    ChannelBackup(Channels channels) {
        this.channels = channels;
    }

    @Override
    public String name() {
        return "alertChannels";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(channels.all());
    }

    @Override
    public void check(Saved saved) {
        saved.channels().forEach((name, channel) -> ChannelRules.complete(name, channel, null));
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        saved.channels()
                .forEach((name, channel) ->
                        restoration.attempt("alert channel " + name, () -> channels.restore(name, channel)));
    }
}
