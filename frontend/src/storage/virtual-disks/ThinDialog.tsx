import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { usePools } from '../../api/queries';
import { formatBytes } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { NextStep } from '../../ui/NextStep';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { poolPath } from '../pools/pools';
import { THIN_RISK } from './ThinField';

/** Makes a thick virtual disk thin, and a thin one thick. */
export function ThinDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name, sizeBytes, usedBytes } = disk;
  const thin = !disk.thin;
  const word = thin ? 'thin' : 'thick';
  const pool = usePools().data?.find((candidate) => candidate.name === disk.pool);
  const neededBytes = Math.max(0, sizeBytes - (usedBytes ?? 0));

  async function save(): Promise<void> {
    const params = { path: { name }, header: unchanged(disk) };
    await unwrap(api.PATCH('/virtual-disks/{name}', { params, body: { thin } }));
    notifyDone(`${name} is ${word}.`);
  }

  return (
    <FormDialog
      title={`Make ${name} ${word}`}
      form={useForm({ initialValues: {} })}
      submitLabel={`Make ${word}`}
      onSubmit={save}
      onClose={onClose}
    >
      {thin ? (
        <>
          <Text>
            The space that hosts have never written goes back to the pool {disk.pool}, and so does what they discard
            from now on. Its data and its size stay.
          </Text>
          <Notice tone="warning">{THIN_RISK} Alerts come before that.</Notice>
        </>
      ) : (
        <>
          <Text>
            The pool {disk.pool} keeps all of its {formatBytes(sizeBytes)} for it, so that it never runs out of space.
            That takes about {formatBytes(neededBytes)} more
            {pool?.freeBytes != null && `, and ${formatBytes(pool.freeBytes)} is free`}.
          </Text>
          {pool?.freeBytes != null && neededBytes > pool.freeBytes && (
            <NextStep tone="warning" to={poolPath(pool.name)} label="Go to the pool">
              The pool needs another RAID group first.
            </NextStep>
          )}
        </>
      )}
    </FormDialog>
  );
}
