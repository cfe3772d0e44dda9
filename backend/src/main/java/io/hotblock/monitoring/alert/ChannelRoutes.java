package io.hotblock.monitoring.alert;

import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.Authentication;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/alert-channels")
@Tag(name = "Alerts")
class ChannelRoutes {
    private final Channels channels;
    private final ETags tags;

    ChannelRoutes(Channels channels, ETags tags) {
        this.channels = channels;
        this.tags = tags;
    }

    @GetMapping
    @Operation(summary = "List where alerts are sent")
    List<ChannelView> listAlertChannels(Authentication caller) {
        return channels.identified().entrySet().stream()
                .map(entry -> view(entry.getKey(), entry.getValue(), caller))
                .toList();
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show an alert channel")
    ChannelView getAlertChannel(@PathVariable String name, Authentication caller) {
        return view(name, channels.require(name), caller);
    }

    @PutMapping("/{name}")
    @Operation(summary = "Set an alert channel")
    ChannelView setAlertChannel(
            @PathVariable String name, @Valid @RequestBody Channel body, Authentication caller, Conditions conditions) {
        return channels.ifUnchanged(name, conditions, () -> {
            channels.put(name, body);
            return getAlertChannel(name, caller);
        });
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete an alert channel; what it has not sent is dropped")
    void deleteAlertChannel(@PathVariable String name, Conditions conditions) {
        channels.ifUnchanged(name, conditions, () -> {
            channels.delete(name);
            return null;
        });
    }

    @PostMapping("/{name}/test")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Send a test through an alert channel; the reply waits for the server")
    void testAlertChannel(@PathVariable String name) {
        channels.test(name);
    }

    private ChannelView view(String name, Channels.Identified channel, Authentication caller) {
        boolean admin = caller.getAuthorities().stream().anyMatch(role -> "ADMIN".equals(role.getAuthority()));
        return ChannelView.of(name, channel.settings(), channels.deliveryOf(name), tags.of(channel), admin);
    }
}
