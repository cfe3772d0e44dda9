package io.hotblock.access.user;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.web.credentials.Secrets;
import java.text.Normalizer;
import java.util.regex.Pattern;
import org.springframework.security.crypto.bcrypt.BCrypt;

/** The rules for passwords, and their hashes. */
final class Passwords {
    private static final int MIN_CHARACTERS = 8;
    private static final int MAX_CHARACTERS = 256;
    private static final int COST = 10;
    /** Lets a later version tell this way of hashing from its own. */
    private static final String SCHEME = "{sha256-bcrypt}";

    /** A higher cost would make a sign-in take minutes. */
    private static final Pattern BCRYPT = Pattern.compile("\\$2a\\$1[0-4]\\$[./A-Za-z0-9]{53}");

    static final String RULE = MIN_CHARACTERS + " to " + MAX_CHARACTERS + " characters of any kind";

    /** Matches no password, and costs as much to check as a real hash. */
    static final String DECOY = SCHEME + BCrypt.gensalt(COST) + ".".repeat(31);

    private Passwords() {}

    static String random() {
        return Secrets.randomHex(12);
    }

    /** Hashes a password that someone chose, or refuses it and blames {@code field}. */
    static String hashChosen(String password, String field) {
        var characters = password.codePointCount(0, password.length());
        if (characters < MIN_CHARACTERS || characters > MAX_CHARACTERS) {
            throw Refusal.invalid(field, "A password must have %s; this one has %d.".formatted(RULE, characters));
        }
        return hash(password);
    }

    static String hash(String password) {
        return SCHEME + BCrypt.hashpw(digest(password), BCrypt.gensalt(COST));
    }

    static boolean isHash(String text) {
        return text.startsWith(SCHEME)
                && BCRYPT.matcher(text.substring(SCHEME.length())).matches();
    }

    static boolean matches(String password, String hash) {
        // Normalising takes quadratic time on a long run of accents. No password is this long in any spelling.
        return password.length() <= 8 * MAX_CHARACTERS
                && BCrypt.checkpw(digest(password), hash.substring(SCHEME.length()));
    }

    /** bcrypt reads only 72 bytes, and keyboards differ in how they spell an accented letter. */
    private static String digest(String password) {
        return Secrets.sha256Hex(Normalizer.normalize(password, Normalizer.Form.NFKC));
    }
}
