const MINUTE_MS = 60_000;
const SUGGESTED_MS = 7 * 24 * 60 * MINUTE_MS;

/** As a field for a date and a time holds it, by the local clock. */
export function localText(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);
}

/** A week from now, or from the end of the present lock. */
export function suggestedEnd(nowMs: number, lockedUntil?: string | null): string {
  return localText(Math.max(nowMs, lockedUntil ? Date.parse(lockedUntil) : 0) + SUGGESTED_MS);
}

/** Undefined while the field is incomplete. Whether a lock may end then is for the service to say. */
export function endMsOf(text: string): number | undefined {
  return /^\d{4}-\d\d-\d\dT\d\d:\d\d$/.test(text) ? new Date(text).getTime() : undefined;
}
