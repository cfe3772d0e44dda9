package io.hotblock.export;

/** A CHAP name and its secret. */
public record ChapAccount(String user, String secret) {
    @Override
    public String toString() {
        return user;
    }
}
