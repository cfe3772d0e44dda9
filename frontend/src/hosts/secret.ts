const WINDOWS_MIN_BYTES = 12;
const WINDOWS_MAX_BYTES = 16;

/** 64 characters that no shell or configuration file treats specially. */
const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._';

/** As long as Windows allows, which makes the 96 random bits that RFC 7143 asks of a CHAP secret. */
export function generateSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(WINDOWS_MAX_BYTES));
  return Array.from(bytes, (byte) => ALPHABET.charAt(byte % ALPHABET.length)).join('');
}

export function hasUnseenCharacters(secret: string): boolean {
  return /^ | $|(?! )[\p{Z}\p{C}]/u.test(secret);
}

export function suitsWindows(secret: string): boolean {
  return /^[ -~]*$/.test(secret) && secret.length >= WINDOWS_MIN_BYTES && secret.length <= WINDOWS_MAX_BYTES;
}
