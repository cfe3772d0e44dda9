import { unwrap } from './client';

/** The headers that make a change fail if someone else has made one since the form was filled. */
export interface Unchanged {
  'If-Match'?: string;
  'If-None-Match'?: string;
}

/** A resource as a form starts from it. */
export interface Edited<Value> {
  value: Value;
  unchanged: Unchanged;
}

export const ABSENT: Edited<null> = { value: null, unchanged: { 'If-None-Match': '*' } };

export async function readToEdit<Value>(
  call: Promise<{ data?: Value; error?: unknown; response: Response }>,
): Promise<Edited<Value>> {
  const value = await unwrap(call);
  // A proxy that compresses replies marks their tags as weak, and those never match.
  const tag = (await call).response.headers.get('ETag')?.replace(/^W\//, '');
  return { value, unchanged: tag ? { 'If-Match': tag } : {} };
}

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
