import { Checkbox } from '@mantine/core';
import type { Column } from './DataTable';

interface Selection<Row> {
  selected: string[];
  onChange: (selected: string[]) => void;
  key: (row: Row) => string;
  label: (row: Row) => string;
  /** The row must say why. One that is already selected can still be deselected. */
  disabled?: (row: Row) => boolean;
}

/** A table's column of checkboxes. */
export function selectionColumn<Row>({ selected, onChange, key, label, disabled }: Selection<Row>): Column<Row> {
  return {
    header: 'Select',
    control: true,
    cell: (row) => {
      const checked = selected.includes(key(row));
      return (
        <Checkbox
          aria-label={label(row)}
          checked={checked}
          disabled={!checked && disabled?.(row)}
          onChange={() => onChange(checked ? selected.filter((other) => other !== key(row)) : [...selected, key(row)])}
        />
      );
    },
  };
}
