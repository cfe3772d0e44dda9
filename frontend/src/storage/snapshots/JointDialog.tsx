import { Input, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { type Column, DataTable } from '../../ui/DataTable';
import { count, someOf } from '../../ui/format/text';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { selectionColumn } from '../../ui/selection';
import { SnapshotNameInput } from './fields';
import { ReserveNotice } from './ReserveNotice';
import { whyNoSnapshot } from './snapshots';

type VirtualDisk = Schemas['VirtualDisk'];

export function JointDialog({ disks, onClose }: { disks: VirtualDisk[]; onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: { name: '', virtualDisks: [] as string[] },
    validate: { virtualDisks: (names) => (names.length === 0 ? 'Select the virtual disks.' : null) },
  });
  const selected = form.values.virtualDisks;

  async function take({ name, virtualDisks }: typeof form.values): Promise<void> {
    const [taken] = await unwrap(api.POST('/snapshots', { body: { name: name.trim() || undefined, virtualDisks } }));
    notifyDone(`The snapshot ${taken?.name} of ${someOf(virtualDisks)} is taken.`);
  }

  const columns: Column<VirtualDisk>[] = [
    selectionColumn({
      selected,
      onChange: (names) => form.setFieldValue('virtualDisks', names),
      key: (disk) => disk.name,
      label: (disk) => disk.name,
      disabled: (disk) => !!whyNoSnapshot(disk),
    }),
    { header: 'Virtual disk', sort: (disk) => disk.name, cell: (disk) => disk.name },
    { header: 'Pool', cell: (disk) => <Text c="dimmed">{whyNoSnapshot(disk) || disk.pool}</Text> },
  ];
  return (
    <FormDialog
      title="Take a joint snapshot"
      size={600}
      form={form}
      submitLabel="Take snapshot"
      status={form.errors.virtualDisks && <Input.Error role="alert">{form.errors.virtualDisks}</Input.Error>}
      onSubmit={take}
      onClose={onClose}
    >
      <Text c="dimmed">
        All are taken at one instant, so disks that belong together, such as a database and its log, fit each other.
      </Text>
      <SnapshotNameInput {...form.getInputProps('name')} />
      <DataTable
        label="Virtual disks"
        rows={disks}
        columns={columns}
        rowKey={(disk) => disk.id}
        search={(disk) => `${disk.name} ${disk.pool ?? ''}`}
        sortedBy="Virtual disk"
        toolbar={<Text c="dimmed">{count(selected.length, 'virtual disk')} selected</Text>}
        pageSize={6}
      />
      <ReserveNotice disks={disks.filter(({ name }) => selected.includes(name))} />
    </FormDialog>
  );
}
