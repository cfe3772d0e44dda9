import { Input, Radio, Stack, Text } from '@mantine/core';
import { type ReactNode, useId } from 'react';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { type Column, DataTable } from '../../ui/DataTable';
import { DESCRIPTIONS, type Level, levelLabel, LEVELS, type RaidPlans, unmetNeed } from './levels';

interface Props {
  /** For the chosen disks, by level. */
  plans?: RaidPlans;
  diskCount: number;
  value: Level;
  onChange: (level: Level) => void;
  error?: ReactNode;
}

/** The levels side by side, with what each makes of the chosen disks. */
export function LevelField({ plans, diskCount, value, onChange, error }: Props): ReactNode {
  const group = useId();

  function survives(level: Level): ReactNode {
    const plan = plans?.[level];
    if (!plan) return null;
    const need = unmetNeed(plan, diskCount);
    if (need) return <Text c="dimmed">Needs {need}</Text>;
    const failures = plan.spareFailures;
    if (failures === 0) return <Text c="var(--hb-warning)">None</Text>;
    return level === 'raid10' ? 'One of each pair' : `Any ${count(failures, 'disk')}`;
  }

  const columns: Column<Level>[] = [
    {
      header: 'Level',
      cell: (level) => (
        <Radio
          name={group}
          data-path={level === value ? 'raid' : undefined}
          label={
            <>
              <b>{levelLabel(level)}</b> {DESCRIPTIONS[level]}
            </>
          }
          checked={level === value}
          // A click on the suggested level changes nothing, yet makes it the user's choice.
          onClick={() => onChange(level)}
          onChange={() => onChange(level)}
        />
      ),
    },
    {
      header: 'Usable',
      align: 'right',
      cell: (level) => plans?.[level]?.isPossible && formatBytes(plans[level].usableBytes),
    },
    { header: 'May fail', cell: survives },
  ];
  return (
    <Stack gap={6}>
      <DataTable label="RAID levels" rows={[...LEVELS]} columns={columns} rowKey={(level) => level} />
      {error && <Input.Error role="alert">{error}</Input.Error>}
    </Stack>
  );
}
