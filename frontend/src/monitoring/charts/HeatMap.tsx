import { Group, Stack, Text } from '@mantine/core';
import { type CSSProperties, type ReactNode, useState } from 'react';
import { formatBinaryBytes } from '../../ui/format/size';
import { formatNumber } from '../../ui/format/text';
import { type Column, DataTable } from '../../ui/DataTable';
import { formatIops, formatPercent } from './figures';
import { HEAT_LEVELS, heatLevel, hotSet, hottestFirst, type Region } from './heat';
import classes from './heatMap.module.css';
import { LegendKey } from './LegendKey';

const HOT_SHARE = 0.8;
const CELLS_A_ROW = 32;
const HEAT_COLORS = Array.from({ length: HEAT_LEVELS }, (_, index) => `var(--heat-${index + 1})`);

const cachedShare = (region: Pick<Region, 'cachedBytes' | 'sizeBytes'>): number =>
  Math.min(1, region.cachedBytes / region.sizeBytes);

/** Three digits would not tell neighbouring regions apart. */
const offset = (region: Region): string => `${formatNumber(region.startBytes / 2 ** 20)} MiB`;

const COLUMNS: Column<Region>[] = [
  { header: 'Starts at', cell: offset, sort: (region) => region.startBytes },
  { header: 'IOPS', align: 'right', cell: (region) => formatIops(region.iops), sort: (region) => region.iops },
  { header: 'Cached', align: 'right', cell: (region) => formatPercent(cachedShare(region)), sort: cachedShare },
];

function summary(regions: Region[]): string {
  const hot = hotSet(regions, HOT_SHARE);
  if (!hot) return 'No host has used this virtual disk lately.';
  const diskBytes = regions.reduce((sum, region) => sum + region.sizeBytes, 0);
  const where = `${formatBinaryBytes(hot.sizeBytes)} (${formatPercent(hot.sizeBytes / diskBytes)} of the disk)`;
  return `${formatPercent(HOT_SHARE)} of requests go to ${where}, of which ${formatPercent(cachedShare(hot))} is cached.`;
}

interface Props {
  regions: Region[];
  pins: { offsetBytes: number; lengthBytes: number }[];
  asTable: boolean;
}

/** A virtual disk from its first byte to its last, row by row, or the same as a table. */
export function HeatMap({ regions, pins, asTable }: Props): ReactNode {
  const [pointedAt, setPointedAt] = useState<number | null>(null);
  const pointed = pointedAt === null ? undefined : regions[pointedAt];
  const peakIops = Math.max(0, ...regions.map((region) => region.iops));
  const isPinned = ({ startBytes, sizeBytes }: Region): boolean =>
    pins.some((pin) => pin.offsetBytes < startBytes + sizeBytes && startBytes < pin.offsetBytes + pin.lengthBytes);

  if (asTable) {
    const pinned: Column<Region> = {
      header: 'Pinned',
      align: 'right',
      cell: (region) => (isPinned(region) ? 'Yes' : 'No'),
    };
    const columns = pins.length > 0 ? [...COLUMNS, pinned] : COLUMNS;
    const rows = [...hottestFirst(regions), ...regions.filter((region) => region.iops === 0)];
    return (
      <Stack gap="sm">
        <Text>{summary(regions)}</Text>
        <DataTable label="Regions" rows={rows} columns={columns} rowKey={(row) => `${row.startBytes}`} pageSize={5} />
      </Stack>
    );
  }
  return (
    <Stack gap="sm" className={classes.map}>
      <Text>{summary(regions)}</Text>
      <div
        role="img"
        aria-label="Activity and cached data by region. The table has the figures."
        className={classes.cells}
        style={{ '--columns': CELLS_A_ROW, '--rows': Math.ceil(regions.length / CELLS_A_ROW) } as CSSProperties}
        onPointerLeave={() => setPointedAt(null)}
      >
        {regions.map((region, index) => {
          const heat = `var(--heat-${heatLevel(region.iops, peakIops)})`;
          const style = { '--heat': heat, '--share': `${Math.ceil(100 * cachedShare(region))}%` } as CSSProperties;
          return (
            <div
              key={region.startBytes}
              style={style}
              data-pinned={isPinned(region) || undefined}
              onPointerEnter={() => setPointedAt(index)}
            />
          );
        })}
      </div>
      <Group gap="md" style={{ rowGap: 4 }}>
        <LegendKey colors={['var(--heat-0)']} label="Idle" />
        <LegendKey colors={HEAT_COLORS} label={peakIops > 0 ? `Up to ${formatIops(peakIops)} IOPS` : 'Busy'} />
        <LegendKey colors={['var(--cached)']} label="Share cached" />
        {pins.length > 0 && <LegendKey colors={['var(--pinned)']} label="Pinned" />}
        <Text size="xs" c="dimmed" ml="auto">
          {pointed
            ? `At ${offset(pointed)}: ${formatIops(pointed.iops)} IOPS, ${formatPercent(cachedShare(pointed))} cached${isPinned(pointed) ? ', pinned' : ''}`
            : `Each cell is ${formatBinaryBytes(regions[0]?.sizeBytes ?? 0)}`}
        </Text>
      </Group>
    </Stack>
  );
}
