import type { Schemas } from '../api/client';

const NAMED_HOSTS = 4;
const LIST = new Intl.ListFormat('en-GB');

/** "10.0.0.1, 10.0.0.2 and 3 more". A host may have several connections. */
export function hostsText(connections: Schemas['HostConnection'][]): string {
  const addresses = [...new Set(connections.map((connection) => connection.address))];
  const others = addresses.length - NAMED_HOSTS;
  return LIST.format(others > 0 ? [...addresses.slice(0, NAMED_HOSTS), `${others} more`] : addresses);
}
