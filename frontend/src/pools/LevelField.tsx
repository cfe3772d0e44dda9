import { Input, Radio, Stack, Text } from '@mantine/core';
import { type ReactNode, useId } from 'react';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { type Column, DataTable } from '../ui/DataTable';
import { type Level, levelLabel, LEVELS, RULES, unmetNeed, usableBytes } from './levels';

interface Props {
  /** Of the chosen disks. */
  sizes: number[];
  value: Level;
  onChange: (level: Level) => void;
  error?: ReactNode;
}

/** The levels side by side, with what each makes of the chosen disks. */
export function LevelField({ sizes, value, onChange, error }: Props): ReactNode {
  const group = useId();

  function survives(level: Level): ReactNode {
    const need = unmetNeed(level, sizes.length);
    if (need) return <Text c="dimmed">Needs {need}</Text>;
    const failures = RULES[level].failures(sizes.length);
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
              <b>{levelLabel(level)}</b> {RULES[level].words}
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
      cell: (level) => !unmetNeed(level, sizes.length) && formatBytes(usableBytes(level, sizes)),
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
