import { Stack, Text } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { DiskChoice } from '../disks/DiskChoice';
import { diskName } from '../disks/DiskName';
import type { Disk } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { Notice } from '../../ui/Notice';
import type { Layout, LayoutValues } from './layout';
import { LevelField } from './LevelField';
import { isRedundant, levelLabel } from './levels';

function describePairs(chosen: Disk[]): string {
  const names = chosen.map(diskName);
  return names.flatMap((name, index) => (index % 2 === 0 ? `${name} and ${names[index + 1]}` : [])).join('; ');
}

interface Props<Values> {
  form: UseFormReturnType<Values>;
  layout: Layout;
  offered: Disk[];
}

/** The disks and the level of a new RAID group. */
export function LayoutFields<Values extends LayoutValues>({ form, layout, offered }: Props<Values>): ReactNode {
  const { chosen, level, plans, plan, smallestBytes, wastedBytes } = layout;
  const setter = (field: string): ((value: unknown) => void) =>
    form.getInputProps(field).onChange as (value: unknown) => void;
  return (
    <>
      <Stack gap={6}>
        <Text fw={560}>Disks</Text>
        <DiskChoice
          label="Unused disks"
          disks={offered}
          selected={form.values.disks}
          onChange={(ids) => {
            setter('disks')(ids);
            form.clearFieldError('raid');
          }}
          error={form.errors.disks}
        />
      </Stack>
      <LevelField
        plans={plans}
        diskCount={chosen.length}
        value={level}
        onChange={setter('raid')}
        error={form.errors.raid}
      />
      {plan && level === 'raid10' && (
        <Notice tone="info">Disks are paired in the order that you selected them: {describePairs(chosen)}.</Notice>
      )}
      {wastedBytes > 0 && (
        <Notice tone="warning" title="The disks are unequal">
          Each counts as the smallest, {formatBytes(smallestBytes ?? 0)}, which leaves {formatBytes(wastedBytes)}{' '}
          unused.
        </Notice>
      )}
    </>
  );
}

/** What the group comes to, for beside a dialog's buttons. */
export function LayoutSummary({ layout: { level, plan, wastedBytes } }: { layout: Layout }): ReactNode {
  if (!plan) return null;
  return (
    <Text c={isRedundant(level) ? undefined : 'var(--hb-warning)'}>
      <b>About {formatBytes(plan.usableBytes)}</b> as {levelLabel(level)}
      {isRedundant(level) ? '.' : ': losing one disk loses the pool.'}
      {wastedBytes > 0 && (
        <Text span c="var(--hb-warning)">
          {' '}
          {formatBytes(wastedBytes)} stays unused.
        </Text>
      )}
    </Text>
  );
}
