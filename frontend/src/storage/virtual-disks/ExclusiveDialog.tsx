import { Checkbox, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';

export const EXCLUSIVE_LABEL = 'Nothing but Hotblock writes to this disk';

export const EXCLUSIVE_PROMISE =
  'Declaring it exclusive promises that nothing else writes to it, even while Hotblock is stopped. If something does, hosts may read outdated data, and writing back may overwrite newer data. In write-back, the disk alone lacks the newest data.';

const IMAGE_PROMISE =
  'Declaring it exclusive promises that only Hotblock appliances change the image, even while this one is stopped. If something else does, such as a rollback to a snapshot, hosts may read outdated data.';

export function setExclusive(disk: Schemas['VirtualDisk'], exclusive: boolean): Promise<Schemas['VirtualDisk']> {
  return unwrap(
    api.PATCH('/virtual-disks/{name}', {
      params: { path: { name: disk.name }, header: unchanged(disk) },
      body: { exclusive },
    }),
  );
}

export function ExclusiveDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name } = disk;
  const form = useForm({ initialValues: { exclusive: disk.exclusive === true } });

  async function save({ exclusive }: { exclusive: boolean }): Promise<void> {
    await setExclusive(disk, exclusive);
    notifyDone(`${name} is ${exclusive ? 'exclusive' : 'not exclusive'}.`);
  }

  return (
    <FormDialog title={`Exclusive use of ${name}`} form={form} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <Text>The cache of an exclusive disk stays warm over restarts{disk.rbd ? '' : ', and can use write-back'}.</Text>
      <Text c="dimmed">{disk.rbd ? IMAGE_PROMISE : EXCLUSIVE_PROMISE}</Text>
      <Checkbox
        label={EXCLUSIVE_LABEL}
        description="Hosts must be disconnected to change this."
        data-autofocus
        {...form.getInputProps('exclusive', { type: 'checkbox' })}
      />
    </FormDialog>
  );
}
