package io.hotblock.access;

import java.time.Instant;

/** A user as the store holds it. The hash is salted, so it differs after every change of password. */
record Account(String name, Role role, String passwordHash, Instant created) {}
