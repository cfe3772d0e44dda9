package io.hotblock.hosts.export;

import org.jspecify.annotations.Nullable;

/** What an NBD host asks for: {@code NAME} or {@code NAME@SNAPSHOT}. Neither part can hold an '@' of its own. */
record NbdName(String export, @Nullable String snapshot) {
    static NbdName parse(String text) {
        int at = text.indexOf('@');
        return at < 0 ? new NbdName(text, null) : new NbdName(text.substring(0, at), text.substring(at + 1));
    }

    String text() {
        return snapshot == null ? export : export + '@' + snapshot;
    }
}
