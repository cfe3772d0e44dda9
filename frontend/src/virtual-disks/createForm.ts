import type { Schemas } from '../api/client';
import type { ExportValues } from '../exports/exports';
import { parseSize } from '../format/size';
import { wholeSectors } from './sectors';

export interface CreateValues extends ExportValues {
  name: string;
  source: 'pool' | 'disk';
  pool: string;
  sizeBytes: string;
  adoptDisk: string;
  exclusive: boolean;
  exported: boolean;
}

/** Part of a Hotblock pool or cache is never adopted. */
export function isAdoptable(disk: Schemas['Disk']): boolean {
  return !disk.usedBy && disk.state === 'online' && ['blank', 'free', 'foreign'].includes(disk.content.kind);
}

export function createErrors(values: CreateValues): Record<string, string | undefined> {
  const carved = values.source === 'pool';
  return {
    ...(values.name.trim() === '' && { name: 'Enter a name.' }),
    ...(carved && values.pool === '' && { pool: 'Choose a pool.' }),
    ...(carved && !parseSize(values.sizeBytes).bytes && { sizeBytes: parseSize(values.sizeBytes).error }),
    ...(!carved && values.adoptDisk === '' && { adoptDisk: 'Choose a disk.' }),
  };
}

export function createRequest(values: CreateValues): Schemas['NewVirtualDisk'] {
  const name = values.name.trim();
  return values.source === 'pool'
    ? { name, pool: values.pool, sizeBytes: wholeSectors(values.sizeBytes) }
    : { name, adoptDisk: values.adoptDisk, exclusive: values.exclusive };
}
