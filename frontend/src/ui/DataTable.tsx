import { Box, Group, Pagination, Paper, Table, Text, TextInput, UnstyledButton, VisuallyHidden } from '@mantine/core';
import { ArrowDown, ArrowUp, ChevronsUpDown, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatNumber } from './format/text';
import { searchRows, sortRows, type SortValue } from './rows';
import classes from './ui.module.css';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable. */
  sort?: (row: Row) => SortValue;
  align?: 'right';
  /** For checkboxes and menus: as narrow as can be, with a header for screen readers only. */
  control?: boolean;
  /** Left out on a tablet. */
  wideOnly?: boolean;
}

interface Props<Row> {
  /** The table's accessible name, such as "Disks". */
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
  /** The text in which a search looks. Without it there is no search field. */
  search?: (row: Row) => string;
  /** The header of the column that it starts sorted by. */
  sortedBy?: string;
  /** Beside the search field. */
  toolbar?: ReactNode;
  pageSize?: number;
}

export function DataTable<Row>(props: Props<Row>): ReactNode {
  const { label, rows, columns, rowKey, search, sortedBy, toolbar, pageSize = 25 } = props;
  const [query, setQuery] = useState('');
  const [order, setOrder] = useState({ header: sortedBy, descending: false });
  const [wantedPage, setPage] = useState(1);

  const found = search ? searchRows(rows, query, search) : rows;
  const sortValue = columns.find((column) => column.header === order.header)?.sort;
  const sorted = sortValue ? sortRows(found, sortValue, order.descending) : found;
  const pages = Math.max(1, Math.ceil(sorted.length / pageSize));
  const page = Math.min(wantedPage, pages);
  const first = (page - 1) * pageSize;
  const shown = sorted.slice(first, first + pageSize);

  function sortBy(header: string): void {
    setOrder({ header, descending: header === order.header && !order.descending });
    setPage(1);
  }

  return (
    <Paper withBorder>
      {(search ?? toolbar) && (
        <Group p="sm" justify="space-between" style={{ borderBottom: '1px solid var(--hb-line)' }}>
          {search && (
            <TextInput
              type="search"
              w={260}
              aria-label={`Search ${label.toLowerCase()}`}
              placeholder="Search"
              leftSection={<Search size={15} />}
              value={query}
              onChange={(event) => {
                setQuery(event.currentTarget.value);
                setPage(1);
              }}
            />
          )}
          {toolbar}
        </Group>
      )}
      <Box pos="relative" style={{ overflowX: 'auto' }}>
        <Table aria-label={label} className={classes.table} horizontalSpacing="sm" verticalSpacing={10}>
          <Table.Thead>
            <Table.Tr>
              {columns.map((column) => (
                <Header
                  key={column.header}
                  column={column}
                  direction={column.header !== order.header ? undefined : order.descending ? 'descending' : 'ascending'}
                  onSort={() => sortBy(column.header)}
                />
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map((row) => (
              <Table.Tr key={rowKey(row)}>
                {columns.map((column) => (
                  <Table.Td key={column.header} className={cellClass(column)} {...layout(column)}>
                    {column.cell(row)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Box>
      {shown.length === 0 && (
        <Text role="status" c="dimmed" ta="center" p="xl">
          {query ? 'Nothing matches your search.' : 'There are none.'}
        </Text>
      )}
      {pages > 1 && (
        <Group p="sm" justify="space-between" style={{ borderTop: '1px solid var(--hb-line)' }}>
          <Text role="status" c="dimmed">
            {formatNumber(first + 1)}–{formatNumber(first + shown.length)} of {formatNumber(sorted.length)}
          </Text>
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ 'aria-label': control === 'next' ? 'Next page' : 'Previous page' })}
            getItemProps={(number) => ({ 'aria-label': `Page ${number}` })}
          />
        </Group>
      )}
    </Paper>
  );
}

function cellClass<Row>({ align, control }: Column<Row>): string | undefined {
  if (control) return undefined;
  return align ? classes.figure : classes.words;
}

function layout<Row>(column: Column<Row>): { ta?: 'right'; w?: number; visibleFrom?: string } {
  return { ta: column.align, w: column.control ? 1 : undefined, visibleFrom: column.wideOnly ? 'lg' : undefined };
}

interface HeaderProps<Row> {
  column: Column<Row>;
  direction?: 'ascending' | 'descending';
  onSort: () => void;
}

function Header<Row>({ column, direction, onSort }: HeaderProps<Row>): ReactNode {
  const Arrow = direction ? { ascending: ArrowUp, descending: ArrowDown }[direction] : ChevronsUpDown;
  const text = column.control ? <VisuallyHidden>{column.header}</VisuallyHidden> : column.header;
  return (
    <Table.Th scope="col" aria-sort={direction} {...layout(column)}>
      {column.sort ? (
        <UnstyledButton className={classes.sort} onClick={onSort}>
          {text}
          <Arrow size={12} opacity={direction ? 1 : 0.5} />
        </UnstyledButton>
      ) : (
        text
      )}
    </Table.Th>
  );
}
