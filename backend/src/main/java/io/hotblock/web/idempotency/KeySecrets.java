package io.hotblock.web.idempotency;

import static io.hotblock.web.credentials.Secrets.hmac;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hotblock.web.credentials.Secrets;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * What follows from an Idempotency-Key and its caller's token or session. Requests hold passwords and replies hold new
 * tokens, so the store gets only what cannot be read, or tested against guesses, without that credential.
 */
final class KeySecrets {
    private static final int NONCE_BYTES = 12;
    private static final int SEAL_BITS = 128;

    private final byte[] root;

    KeySecrets(String credential, String key) {
        root = hmac(credential.getBytes(UTF_8), key, new byte[0]);
    }

    byte[] id() {
        return hmac(root, "id", new byte[0]);
    }

    byte[] fingerprint(String requestLine, byte[] body) {
        return hmac(root, "request " + requestLine + "\n", body);
    }

    byte[] seal(byte[] reply) {
        byte[] nonce = Secrets.random(NONCE_BYTES);
        byte[] sealed = crypt(Cipher.ENCRYPT_MODE, nonce, reply);
        return ByteBuffer.allocate(NONCE_BYTES + sealed.length)
                .put(nonce)
                .put(sealed)
                .array();
    }

    byte[] unseal(byte[] sealed) {
        return crypt(
                Cipher.DECRYPT_MODE,
                Arrays.copyOf(sealed, NONCE_BYTES),
                Arrays.copyOfRange(sealed, NONCE_BYTES, sealed.length));
    }

    private byte[] crypt(int mode, byte[] nonce, byte[] input) {
        try {
            var cipher = Cipher.getInstance("AES/GCM/NoPadding");
            var key = new SecretKeySpec(hmac(root, "reply", new byte[0]), "AES");
            cipher.init(mode, key, new GCMParameterSpec(SEAL_BITS, nonce));
            return cipher.doFinal(input);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot seal or unseal a kept reply", e);
        }
    }
}
