package io.hotblock.storage.virtualdisk;

import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import org.jspecify.annotations.Nullable;

/** An RBD image as an admin names it. */
public record RbdRequest(
        // Ceph would take these characters for a list of files, or for a variable.
        @NotNull
        @Pattern(
                regexp = "/[^\\x00-\\x1f\\x7f,;= $]{1,1023}",
                message = "must be the absolute path of a ceph.conf, without spaces or any of , ; = $")
        String config,

        @NotNull @Pattern(regexp = NAME, message = NAME_MESSAGE)
        String pool,

        @NotNull @Pattern(regexp = NAME, message = NAME_MESSAGE)
        String image,

        @Nullable @Pattern(regexp = "[\\w.@-]{1,128}", message = "must be 1 to 128 letters, digits, or any of . _ - @")
        String user,

        @Nullable Boolean takeOver) {

    private static final String NAME = "[^\\x00-\\x1f\\x7f/@]{1,255}";
    private static final String NAME_MESSAGE = "must be 1 to 255 characters on one line, without / or @";

    RbdImage toImage() {
        return new RbdImage(config, user == null ? "admin" : user.replaceFirst("^client\\.(?=.)", ""), pool, image);
    }
}
