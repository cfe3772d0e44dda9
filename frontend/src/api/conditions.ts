/** Anything that the service gives with its ETag, alone or in a list. */
export interface Tagged {
  etag: string;
}

/** For a change to `thing` as it was shown. A dialog passes what it was opened with, never a later reading. */
export function unchanged(thing: Tagged): { 'If-Match': string } {
  return { 'If-Match': thing.etag };
}

/** For making what must not exist yet. An export or a cache names its virtual disk, as it was shown. */
export function absent(holder?: Tagged): { 'If-Match'?: string; 'If-None-Match': '*' } {
  return { ...(holder && unchanged(holder)), 'If-None-Match': '*' };
}
