import { Checkbox, Input, Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { useDisks } from '../api/queries';
import { DiskName, diskName } from '../disks/DiskName';
import { describeContent, type Disk, holdsData, isAvailable, MEDIA_LABELS } from '../disks/disks';
import { formatBytes } from '../format/size';
import { humanize } from '../format/text';
import { type Column, DataTable } from '../ui/DataTable';
import { FormDialog } from '../ui/FormDialog';
import { Notice } from '../ui/Notice';
import { selectionColumn } from '../ui/selection';

function Content({ disk }: { disk: Disk }): ReactNode {
  if (disk.state !== 'online') return <Text c="var(--hb-bad)">{disk.error ?? humanize(disk.state)}</Text>;
  if (holdsData(disk)) return <Text c="var(--hb-warning)">{describeContent(disk)}</Text>;
  return <Text c="dimmed">Empty</Text>;
}

function needsWipe(disk: Disk): boolean {
  return !disk.usedBy && holdsData(disk);
}

export function CreatePoolDialog({ onClose }: { onClose: () => void }): ReactNode {
  const disks = useDisks().data ?? [];
  const form = useForm({
    // Consent is to the wiping of particular disks, so it lapses when another disk with data joins them.
    initialValues: { name: '', disks: [] as string[], wipeAgreed: [] as string[] },
    validate: {
      name: isNotEmpty('Enter a name.'),
      disks: isNotEmpty('Select at least one disk.'),
      wipeAgreed: (agreed, values) =>
        disks.some((disk) => values.disks.includes(disk.id) && needsWipe(disk) && !agreed.includes(disk.id))
          ? 'Agree to this, or choose other disks.'
          : null,
    },
  });
  const chosen = disks.filter((disk) => form.values.disks.includes(disk.id));
  const offered = disks.filter((disk) => !disk.usedBy || chosen.includes(disk));
  const withData = chosen.filter(needsWipe);
  const wipe = withData.length > 0 && withData.every((disk) => form.values.wipeAgreed.includes(disk.id));
  const totalBytes = chosen.reduce((sum, disk) => sum + disk.sizeBytes, 0);

  const columns: Column<Disk>[] = [
    selectionColumn({
      selected: form.values.disks,
      onChange: (ids) => form.setFieldValue('disks', ids),
      key: (disk) => disk.id,
      label: (disk) => disk.path,
      disabled: (disk) => !isAvailable(disk) || disk.content.kind === 'unknown-format',
    }),
    { header: 'Disk', sort: (disk) => disk.path, cell: (disk) => <DiskName disk={disk} /> },
    { header: 'Media', sort: (disk) => `${disk.media} ${disk.path}`, cell: (disk) => MEDIA_LABELS[disk.media] },
    { header: 'Size', align: 'right', sort: (disk) => disk.sizeBytes, cell: (disk) => formatBytes(disk.sizeBytes) },
    { header: 'Content', cell: (disk) => <Content disk={disk} /> },
  ];

  return (
    <FormDialog
      title="Create pool"
      size={720}
      submitLabel="Create"
      form={form}
      onSubmit={({ name, disks }) =>
        unwrap(api.POST('/pools', { body: { name: name.trim(), raid: 'raid0', disks, wipe } }))
      }
      onClose={onClose}
    >
      <TextInput label="Name" autoComplete="off" data-autofocus {...form.getInputProps('name')} />
      <Stack gap={6}>
        <Text fw={560}>Disks</Text>
        <DataTable
          label="Unused disks"
          rows={offered}
          columns={columns}
          rowKey={(disk) => disk.id}
          sortedBy="Media"
          pageSize={8}
          search={offered.length > 8 ? (disk) => [disk.path, disk.model, disk.serial].join(' ') : undefined}
        />
        {form.errors.disks && <Input.Error role="alert">{form.errors.disks}</Input.Error>}
      </Stack>
      <Notice tone="info">
        {chosen.length > 0 && <b>About {formatBytes(totalBytes)}. </b>}
        The pool is RAID 0, with no redundancy: losing one disk loses the pool.
      </Notice>
      {withData.length > 0 && (
        <Notice tone="warning" title="Data will be lost">
          <Stack gap="xs">
            {withData.map((disk) => (
              <Text key={disk.id}>
                <b>{diskName(disk)}</b>: {describeContent(disk)}.
              </Text>
            ))}
            <Checkbox
              label="Overwrite this data. It cannot be recovered."
              data-path="wipeAgreed"
              error={form.errors.wipeAgreed}
              checked={wipe}
              onChange={() => form.setFieldValue('wipeAgreed', wipe ? [] : withData.map((disk) => disk.id))}
            />
          </Stack>
        </Notice>
      )}
    </FormDialog>
  );
}
