package io.hotblock.platform.settings;

/** The rule for the names of pools, virtual disks and shared caches, which appear unescaped in URLs and on disk labels. */
public final class NameRules {
    public static final String PATTERN = "^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$";
    public static final String MESSAGE =
            "must be 1 to 63 letters, digits, '.', '_' or '-', starting with a letter or digit";

    private NameRules() {}
}
