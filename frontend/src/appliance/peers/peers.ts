import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { ApiError } from '../../api/problem';

export type Peer = Schemas['Peer'];
type PeerPool = Schemas['PeerPool'];

export const PEERS_PATH = '/peers';

export function usePeers(): UseQueryResult<Peer[]> {
  return useQuery({ queryKey: ['peers'], queryFn: () => unwrap(api.GET('/peers')) });
}

/** The peer itself is asked, so this is its test too. */
export async function fetchPeerPools(peer: Peer): Promise<PeerPool[]> {
  const params = { path: { name: peer.name }, header: unchanged(peer) };
  return (await unwrap(api.POST('/peers/{name}/test', { params }))).pools;
}

/** That of the certificate which a peer showed, if it was refused as unknown. */
export function shownFingerprint(error: unknown): string | undefined {
  const fingerprint = error instanceof ApiError && error.problem.fingerprint;
  return typeof fingerprint === 'string' ? fingerprint : undefined;
}
