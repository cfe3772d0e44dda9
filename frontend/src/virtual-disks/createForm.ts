import type { Schemas } from '../api/client';
import { exportErrors, type ExportValues } from '../exports/exportForm';
import { sizeError, wholeSectors } from './sizes';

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

export function createErrors(values: CreateValues, pools: Schemas['Pool'][]): Record<string, string> {
  const carved = values.source === 'pool';
  const pool = pools.find(({ name }) => name === values.pool);
  const sizeBytes = carved && sizeError(values.sizeBytes, pool);
  return {
    ...(values.name.trim() === '' && { name: 'Enter a name.' }),
    ...(sizeBytes && { sizeBytes }),
    ...(!carved && values.adoptDisk === '' && { adoptDisk: 'Choose a disk.' }),
    ...(values.exported && exportErrors(values)),
  };
}

export function createRequest(values: CreateValues): Schemas['NewVirtualDisk'] {
  const name = values.name.trim();
  return values.source === 'pool'
    ? { name, pool: values.pool, sizeBytes: wholeSectors(values.sizeBytes) }
    : { name, adoptDisk: values.adoptDisk, exclusive: values.exclusive };
}
