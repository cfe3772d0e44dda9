import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { SnapshotNameInput } from './fields';
import { ReserveNotice } from './ReserveNotice';

export function TakeDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const form = useForm({ initialValues: { name: '' } });

  async function take({ name }: { name: string }): Promise<void> {
    const request = {
      params: { path: { name: disk.name }, header: unchanged(disk) },
      body: { name: name.trim() || undefined },
    };
    const taken = await unwrap(api.POST('/virtual-disks/{name}/snapshots', request));
    notifyDone(`The snapshot ${taken.name} of ${disk.name} is taken.`);
  }

  return (
    <FormDialog
      title={`Take a snapshot of ${disk.name}`}
      form={form}
      submitLabel="Take snapshot"
      onSubmit={take}
      onClose={onClose}
    >
      <SnapshotNameInput {...form.getInputProps('name')} />
      <Text c="dimmed">
        It holds every write that hosts were told is done, but not what is still in their own memory. They go on
        working.
      </Text>
      <ReserveNotice disks={[disk]} />
    </FormDialog>
  );
}
