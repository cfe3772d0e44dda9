import { Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { limitErrors, limitsOf, limitsText, type LimitValues, limitValues } from './limits';

export function LimitsDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name } = disk;
  const form = useForm({ initialValues: limitValues(disk.limits), validate: limitErrors });

  async function save(values: LimitValues): Promise<void> {
    const limits = limitsOf(values);
    await unwrap(
      api.PATCH('/virtual-disks/{name}', { params: { path: { name }, header: unchanged(disk) }, body: { limits } }),
    );
    const text = limitsText(limits);
    notifyDone(text ? `${name} is limited to ${text}.` : `${name} has no limits.`);
  }

  return (
    <FormDialog title={`Limits of ${name}`} form={form} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <Text c="dimmed">
        Virtual disks share their disks evenly without any limit. A limit also holds while the others are idle. It
        counts reads and writes together, and delays requests without failing them.
      </Text>
      <TextInput
        label="Requests a second"
        placeholder="No limit"
        inputMode="numeric"
        autoComplete="off"
        maxLength={10}
        data-autofocus
        {...form.getInputProps('limits.iops')}
      />
      <TextInput
        label="Throughput"
        placeholder="No limit"
        description="Such as 50 MB/s."
        autoComplete="off"
        maxLength={40}
        {...form.getInputProps('limits.bytesPerSecond')}
      />
    </FormDialog>
  );
}
