import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks, usePools } from '../../api/queries';
import { formatBytes, sizeText } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { SizeInput } from '../../ui/SizeInput';
import { sizeError, wholeSectors } from './sizes';
import { OvercommitNotice } from './ThinField';

export function GrowDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name } = disk;
  const pool = usePools().data?.find((candidate) => candidate.name === disk.pool);
  const adopted = useDisks().data?.find(({ id }) => id === disk.adoptDisk);
  const form = useForm({
    initialValues: { sizeBytes: sizeText(Math.max(disk.sizeBytes, adopted?.sizeBytes ?? 0)) },
    validate: { sizeBytes: (text) => sizeError(text, disk.thin ? undefined : pool, disk.sizeBytes) },
  });

  async function grow(values: { sizeBytes: string }): Promise<void> {
    const sizeBytes = wholeSectors(values.sizeBytes);
    await unwrap(
      api.PATCH('/virtual-disks/{name}', { params: { path: { name }, header: unchanged(disk) }, body: { sizeBytes } }),
    );
    notifyDone(`${name} now has ${formatBytes(sizeBytes)}.`);
  }

  return (
    <FormDialog title={`Grow ${name}`} form={form} submitLabel="Grow" onSubmit={grow} onClose={onClose}>
      <Text c="dimmed">
        It cannot shrink again. iSCSI hosts see the new size when they rescan, and NBD hosts when they reconnect.
        {adopted && ` It can grow to the size of its adopted disk, which is ${formatBytes(adopted.sizeBytes)}.`}
        {disk.rbd && ' The Ceph image grows with it.'}
        {pool?.freeBytes != null && ` The pool ${disk.pool} has ${formatBytes(pool.freeBytes)} free.`}
      </Text>
      <SizeInput label="New size" data-autofocus {...form.getInputProps('sizeBytes')} />
      {disk.thin && (
        <OvercommitNotice pool={pool} moreBytes={wholeSectors(form.values.sizeBytes) - (disk.usedBytes ?? 0)} />
      )}
    </FormDialog>
  );
}
