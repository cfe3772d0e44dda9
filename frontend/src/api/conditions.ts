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
