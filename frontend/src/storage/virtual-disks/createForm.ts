import type { Schemas } from '../../api/client';
import { exportErrors, type ExportValues } from '../../hosts/exportForm';
import { sizeError, wholeSectors } from './sizes';

export interface CreateValues extends ExportValues {
  name: string;
  source: 'pool' | 'disk' | 'rbd';
  pool: string;
  sizeBytes: string;
  thin: boolean;
  skipDefaultCache: boolean;
  adoptDisk: string;
  rbd: { config: string; user: string; pool: string; image: string; takeOver: boolean };
  exclusive: boolean;
  exported: boolean;
}

/** Part of a Hotblock pool or cache is never adopted. */
export function isAdoptable(disk: Schemas['Disk']): boolean {
  return (
    !disk.usedBy &&
    !disk.clearing &&
    disk.state === 'online' &&
    ['blank', 'free', 'foreign'].includes(disk.content.kind)
  );
}

export function createErrors(values: CreateValues, pools: Schemas['Pool'][]): Record<string, string> {
  const carved = values.source === 'pool';
  const pool = pools.find(({ name }) => name === values.pool);
  const sizeBytes = carved && sizeError(values.sizeBytes, values.thin ? undefined : pool);
  return {
    ...(values.name.trim() === '' && { name: 'Enter a name.' }),
    ...(sizeBytes && { sizeBytes }),
    ...(values.source === 'disk' && values.adoptDisk === '' && { adoptDisk: 'Choose a disk.' }),
    ...(values.source === 'rbd' && rbdErrors(values.rbd)),
    ...(values.exported && exportErrors(values)),
  };
}

function rbdErrors({ config, pool, image }: CreateValues['rbd']): Record<string, string> {
  return {
    ...(config.trim() === '' && { 'rbd.config': 'Enter a path.' }),
    ...(pool.trim() === '' && { 'rbd.pool': 'Enter a pool.' }),
    ...(image.trim() === '' && { 'rbd.image': 'Enter an image.' }),
  };
}

export function createRequest(values: CreateValues): Schemas['NewVirtualDisk'] {
  const name = values.name.trim();
  if (values.source === 'rbd') {
    const { config, user, pool, image, takeOver } = values.rbd;
    const rbd = {
      config: config.trim(),
      user: user.trim() || undefined,
      pool: pool.trim(),
      image: image.trim(),
      takeOver,
    };
    return { name, rbd, exclusive: values.exclusive };
  }
  return values.source === 'pool'
    ? {
        name,
        pool: values.pool,
        sizeBytes: wholeSectors(values.sizeBytes),
        thin: values.thin,
        skipDefaultCache: values.skipDefaultCache,
      }
    : { name, adoptDisk: values.adoptDisk, exclusive: values.exclusive };
}
