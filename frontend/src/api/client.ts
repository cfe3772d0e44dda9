import createClient from 'openapi-fetch';
import { ApiError, isProblem, unreachable } from './problem';
import { queryClient } from './queryClient';
import { setReachable } from './reachability';
import type { components, paths } from './schema';

export type Schemas = components['schemas'];
type Conditions = { 'If-Match': string } | { 'If-None-Match': '*' };

type KeyOf<Header> = Header extends object ? keyof Header : never;

/** A change that can carry a condition must, so no dialog can forget it. See conditions.ts. */
type Guarded<Operation> = Operation extends { parameters: { header?: infer Header } }
  ? 'If-Match' extends KeyOf<Header>
    ? Omit<Operation, 'parameters'> & { parameters: Omit<Operation['parameters'], 'header'> & { header: Conditions } }
    : Operation
  : Operation;

type Routes = {
  [Path in keyof paths as Path extends `/api/v1${infer Route}` ? Route : never]: {
    [Method in keyof paths[Path]]: Path extends `${string}/preview`
      ? paths[Path][Method]
      : Guarded<paths[Path][Method]>;
  };
};

const READ_TIMEOUT_MS = 15_000;
let csrfToken = '';

export function setCsrfToken(token: string): void {
  csrfToken = token;
}

async function send(request: Request): Promise<Response> {
  const url = new URL(request.url);
  const reads = request.method === 'GET';
  if (!reads) request.headers.set('X-CSRF-TOKEN', csrfToken);
  // A pulled cable gives no error, only silence. Changes and waits may rightly take long.
  const hurried = reads && !url.searchParams.has('wait');
  const signal = hurried ? AbortSignal.any([request.signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) : request.signal;

  const response = await fetch(request, { signal }).catch(() => null);
  request.signal.throwIfAborted();
  // A gateway error that is no problem document comes from a proxy in front of a service that is down.
  if (!response || (response.status >= 502 && !response.headers.get('Content-Type')?.includes('json'))) {
    setReachable(false);
    throw unreachable();
  }
  setReachable(true);

  // The session may have ended, or its role or CSRF token changed.
  if ((response.status === 401 || response.status === 403) && url.pathname !== '/api/v1/session') {
    void queryClient.invalidateQueries({ queryKey: ['session'] }, { cancelRefetch: false });
  }
  return response;
}

export const api = createClient<Routes>({ baseUrl: '/api/v1', fetch: send });

/** The body of a good reply. Anything else is thrown as an ApiError. */
export async function unwrap<Body>(call: Promise<{ data?: Body; error?: unknown; response: Response }>): Promise<Body> {
  const { data, error, response } = await call;
  if (response.ok) return data as Body;
  if (isProblem(error)) throw new ApiError(error);
  const detail = `The request was answered with HTTP status ${response.status}.`;
  throw new ApiError({ code: 'unexpected-reply', status: response.status, title: response.statusText, detail });
}
