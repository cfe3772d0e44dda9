import { NativeSelect, Select } from '@mantine/core';
import type { ReactNode } from 'react';
import { sortRows } from './rows';

const MOST_SHOWN = 25;

interface Props {
  label: string;
  names: string[];
  value: string;
  error?: ReactNode;
  onChange: (name: string) => void;
}

/** One of some names. Among many, typing narrows them down. */
export function NameSelect({ names, onChange, ...field }: Props): ReactNode {
  const data = sortRows(names, (name) => name, false);
  if (names.length <= MOST_SHOWN) {
    return <NativeSelect {...field} data={data} onChange={(event) => onChange(event.currentTarget.value)} />;
  }
  return (
    <Select
      {...field}
      searchable
      description="Type a part of its name."
      data={data}
      limit={MOST_SHOWN}
      allowDeselect={false}
      nothingFoundMessage="Nothing matches your search."
      comboboxProps={{ withinPortal: false }}
      onChange={(name) => name && onChange(name)}
    />
  );
}
