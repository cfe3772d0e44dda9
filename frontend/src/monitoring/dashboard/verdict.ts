import type { Schemas } from '../../api/client';

type Party = Pick<Schemas['BottleneckParty'], 'virtualDisk' | 'crowding'>;

const NAMED = 3;
const PLACES = { pool: 'the pool', 'shared-cache': 'the shared cache', loop: 'core' };

function names(parties: Party[]): string {
  const all = parties.map((party) => party.virtualDisk);
  const shown = all.length > NAMED ? [...all.slice(0, NAMED - 1), `${all.length - NAMED + 1} others`] : all;
  return new Intl.ListFormat('en-GB').format(shown);
}

/** Who is crowding whom, in a sentence. */
export function verdict(bottleneck: Pick<Schemas['Bottleneck'], 'kind' | 'name'> & { virtualDisks: Party[] }): string {
  const { kind, name, virtualDisks: all } = bottleneck;
  if (kind === 'limits') return `${names(all)} ${all.length > 1 ? 'wait for their' : 'waits for its'} own limits.`;
  const place = `${PLACES[kind]} ${name ?? ''}`;
  const noisy = all.filter((party) => party.crowding);
  if (noisy.length === 0) return `${names(all)} wait alike for ${place}.`;
  const others = names(all.filter((party) => !party.crowding));
  return `${names(noisy)} ${noisy.length > 1 ? 'are' : 'is'} crowding ${others} on ${place}.`;
}
