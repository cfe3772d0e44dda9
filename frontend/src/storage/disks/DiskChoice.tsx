import { Input, Radio, Stack, Text } from '@mantine/core';
import { type ReactNode, useId } from 'react';
import { formatBytes } from '../../ui/format/size';
import { humanize } from '../../ui/format/text';
import { type Column, DataTable } from '../../ui/DataTable';
import { NextStep } from '../../ui/NextStep';
import { selectionColumn } from '../../ui/selection';
import { DiskName } from './DiskName';
import { describeClearing, describeContent, describeUse, type Disk, holdsData, MEDIA_LABELS } from './disks';

const PAGE_SIZE = 8;

interface Props {
  label: string;
  disks: Disk[];
  selected: string[];
  onChange: (selected: string[]) => void;
  /** Exactly one is wanted. */
  single?: boolean;
  /** Why a disk that works does not suit the purpose. */
  unfit?: (disk: Disk) => string | undefined;
  error?: ReactNode;
}

/** A table to choose disks from, in which those that cannot be chosen come last and say why. */
export function DiskChoice({ label, disks, selected, onChange, single, unfit, error }: Props): ReactNode {
  const group = useId();

  function obstacle(disk: Disk): string | undefined {
    if (disk.state !== 'online') return disk.error ?? humanize(disk.state);
    return disk.content.kind === 'unknown-format' ? disk.content.description : unfit?.(disk);
  }

  function status(disk: Disk): ReactNode {
    const barred = obstacle(disk);
    if (barred) return <Text c={disk.state === 'online' ? 'dimmed' : 'var(--hb-bad)'}>{barred}</Text>;
    if (disk.usedBy) return describeUse(disk.usedBy);
    if (holdsData(disk)) return <Text c="var(--hb-warning)">{describeContent(disk)}</Text>;
    if (disk.clearing) return describeClearing(disk);
    if (disk.content.kind === 'free') return 'Released by Hotblock';
    return (
      <>
        No data found
        <Text size="xs" c="dimmed">
          It holds {disk.content.description}.
        </Text>
      </>
    );
  }

  const radios: Column<Disk> = {
    header: 'Select',
    control: true,
    cell: (disk) => (
      <Radio
        name={group}
        aria-label={disk.path}
        checked={selected.includes(disk.id)}
        disabled={!!obstacle(disk)}
        onChange={() => onChange([disk.id])}
      />
    ),
  };
  const columns: Column<Disk>[] = [
    single
      ? radios
      : selectionColumn({
          selected,
          onChange,
          key: (disk) => disk.id,
          label: (disk) => disk.path,
          disabled: (disk) => !!obstacle(disk),
        }),
    { header: 'Disk', sort: (disk) => disk.path, cell: (disk) => <DiskName disk={disk} /> },
    { header: 'Media', sort: (disk) => `${disk.media} ${disk.path}`, cell: (disk) => MEDIA_LABELS[disk.media] },
    { header: 'Size', align: 'right', sort: (disk) => disk.sizeBytes, cell: (disk) => formatBytes(disk.sizeBytes) },
    { header: 'Status', sort: (disk) => `${obstacle(disk) ? 1 : 0} ${disk.media} ${disk.path}`, cell: status },
  ];

  return (
    <Stack gap={6}>
      {disks.length === 0 ? (
        <NextStep to="/disks" label="Go to Disks">
          No other unused disk is registered.
        </NextStep>
      ) : (
        <DataTable
          label={label}
          rows={disks}
          columns={columns}
          rowKey={(disk) => disk.id}
          sortedBy="Status"
          pageSize={PAGE_SIZE}
          search={disks.length > PAGE_SIZE ? (disk) => [disk.path, disk.model, disk.serial].join(' ') : undefined}
        />
      )}
      {error && <Input.Error role="alert">{error}</Input.Error>}
    </Stack>
  );
}
