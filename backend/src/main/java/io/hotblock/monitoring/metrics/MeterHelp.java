package io.hotblock.monitoring.metrics;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.config.MeterFilterReply;
import java.util.List;
import java.util.ResourceBundle;
import org.springframework.stereotype.Component;

/** Gives meters that come without a description theirs, from {@code meter-help.properties}. */
@Component
class MeterHelp implements MeterFilter {
    /** The libraries' own, which break Prometheus's rules for names or tell an admin nothing. */
    private static final List<String> LEFT_OUT = List.of(
            "spring.security.", "tomcat.sessions.", "jvm.compilation.time", "process.cpu.time", "system.cpu.count");

    private final ResourceBundle help = ResourceBundle.getBundle("meter-help");

    @Override
    public MeterFilterReply accept(Meter.Id id) {
        return LEFT_OUT.stream().anyMatch(id.getName()::startsWith) ? MeterFilterReply.DENY : MeterFilterReply.NEUTRAL;
    }

    @Override
    public Meter.Id map(Meter.Id id) {
        if (id.getDescription() != null || !help.containsKey(id.getName())) {
            return id;
        }
        return new Meter.Id(
                id.getName(), Tags.of(id.getTags()), id.getBaseUnit(), help.getString(id.getName()), id.getType());
    }
}
