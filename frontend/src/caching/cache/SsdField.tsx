import { Input, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { DiskName, diskName } from '../../storage/disks/DiskName';
import { formatBytes } from '../../ui/format/size';
import { SsdCaution } from '../../monitoring/health/SsdWarnings';
import { notAnSsd } from '../shared-caches/sharedCaches';
import { type Column, DataTable } from '../../ui/DataTable';
import { Disclosure } from '../../ui/Disclosure';
import { NextStep } from '../../ui/NextStep';
import { selectionColumn } from '../../ui/selection';
import type { CacheForm } from './cacheForm';
import type { Preview } from './queries';

type Disk = Schemas['Disk'];

const PAGE_SIZE = 12;

interface Props {
  form: CacheForm;
  disks: Disk[];
  preview?: Preview;
}

export function SsdField({ form, disks, preview, startsOpen }: Props & { startsOpen: boolean }): ReactNode {
  const chosen = disks.filter((disk) => form.values.disks.includes(disk.id));
  const wanted = form.values.mirror ? 'Choose SSDs in pairs.' : 'Choose at least one SSD.';
  return (
    <Stack gap="xs">
      <Disclosure
        label="Select Disks"
        field="disks"
        summary={chosen.map(diskName).join(', ') || wanted}
        startsOpen={startsOpen}
      >
        {preview && <SsdTable form={form} disks={disks} preview={preview} />}
      </Disclosure>
      {form.errors.disks && <Input.Error role="alert">{form.errors.disks}</Input.Error>}
    </Stack>
  );
}

function SsdTable({ form, disks, preview }: Required<Props>): ReactNode {
  const ids = form.values.disks;
  const choices = new Map(preview.disks.map((choice) => [choice.id, choice]));
  // An unused hard disk is listed too: it may be an SSD that its controller does not report as one.
  const rows = disks
    .filter((disk) => choices.has(disk.id) && (disk.media === 'ssd' || !disk.usedBy || ids.includes(disk.id)))
    .toSorted((a, b) => b.media.localeCompare(a.media) || a.path.localeCompare(b.path, undefined, { numeric: true }));

  function obstacle(disk: Disk): string | undefined {
    const reason = choices.get(disk.id)?.selectable ? undefined : choices.get(disk.id)?.reason;
    if (reason?.code === 'not-an-ssd') return notAnSsd(disk);
    if (reason) return reason.detail.replace(`The disk ${disk.path} `, 'It ');
    const full = ids.length >= preview.maxSsds && !ids.includes(disk.id);
    return full ? `A cache has at most ${preview.maxSsds} SSDs.` : undefined;
  }

  function status(disk: Disk): ReactNode {
    const barred = obstacle(disk);
    if (barred) return <Text c="dimmed">{barred}</Text>;
    if (disk.state !== 'online') return <Text c="var(--hb-bad)">{disk.error ?? `It is ${disk.state}.`}</Text>;
    if (choices.get(disk.id)?.needsWipe) return <Text c="var(--hb-warning)">Holds {disk.content.description}.</Text>;
    return disk.usedBy ? 'In this cache' : 'Free';
  }

  const columns: Column<Disk>[] = [
    selectionColumn({
      selected: ids,
      // Consent to erase was given for another set of disks.
      onChange: (selected) => form.setValues({ disks: selected, wipe: false }),
      key: (disk) => disk.id,
      label: (disk) => disk.path,
      disabled: (disk) => obstacle(disk) !== undefined,
    }),
    { header: 'SSD', cell: (disk) => <DiskName disk={disk} /> },
    { header: 'Size', align: 'right', cell: (disk) => <Text textWrap="nowrap">{formatBytes(disk.sizeBytes)}</Text> },
    {
      header: 'Status',
      cell: (disk) => (
        <>
          {status(disk)}
          <SsdCaution id={disk.id} />
        </>
      ),
    },
  ];

  return (
    <>
      {!rows.some((disk) => disk.media === 'ssd') && (
        <NextStep to="/disks" label="Go to Disks">
          No SSD is registered.
        </NextStep>
      )}
      {rows.length > 0 && (
        <DataTable label="SSDs" rows={rows} columns={columns} rowKey={(disk) => disk.id} pageSize={PAGE_SIZE} />
      )}
    </>
  );
}
