package io.hotblock.access.audit;

import java.util.Optional;
import java.util.UUID;

/** A feature whose things go by ids implements this, so that the log has the names that people search for. */
public interface NameSource {
    /** The kind is a word such as "disk". */
    record Name(String kind, String name) {}

    /** Empty if the id is none of this feature's. */
    Optional<Name> nameOf(UUID id);
}
