import { Button, Group, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { formatExactTime } from '../../ui/format/time';
import { type Column, DataTable } from '../../ui/DataTable';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';

type Entry = Schemas['AuditEntry'];

const PAGE_SIZE = 50;

function Detail({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
      {children}
    </Text>
  );
}

const COLUMNS: Column<Entry>[] = [
  { header: 'Time', cell: ({ time }) => <Text miw={90}>{formatExactTime(time)}</Text> },
  {
    header: 'Who',
    cell: ({ user, token, address }) => (
      <>
        <Text fw={560} miw={90}>
          {user ?? (address ? 'Unknown' : 'The appliance')}
        </Text>
        {token && <Detail>Token {token}</Detail>}
        <Detail>{address}</Detail>
      </>
    ),
  },
  {
    header: 'What',
    cell: ({ action, request, summary }) => (
      <>
        <Text fw={560}>{action}</Text>
        <Detail>{request}</Detail>
        <Detail>{summary}</Detail>
      </>
    ),
  },
  { header: 'Outcome', cell: ({ outcome, code }) => <StateCell state={outcome} error={code} /> },
];

export function AuditPage(): ReactNode {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim(), 250);
  // The last entry of each page that is newer than the one shown.
  const [passed, setPassed] = useState<number[]>([]);
  const query = { search: search || undefined, before: passed.at(-1), limit: PAGE_SIZE + 1 };
  const entries = useQuery({
    queryKey: ['audit', query],
    queryFn: () => unwrap(api.GET('/audit', { params: { query } })),
    placeholderData: keepPreviousData,
  });

  function toolbar(rows: Entry[]): ReactNode {
    const last = rows.length > PAGE_SIZE && !entries.isPlaceholderData ? rows[PAGE_SIZE - 1] : undefined;
    return (
      <>
        <TextInput
          type="search"
          w={260}
          maxLength={200}
          aria-label="Search the audit log"
          placeholder="Words, or a “phrase”"
          leftSection={<Search size={15} />}
          value={typed}
          onChange={(event) => {
            setTyped(event.currentTarget.value);
            setPassed([]);
          }}
        />
        <Group gap="xs">
          <Button variant="default" disabled={passed.length === 0} onClick={() => setPassed(passed.slice(0, -1))}>
            Newer
          </Button>
          <Button variant="default" disabled={!last} onClick={() => last && setPassed([...passed, last.id])}>
            Older
          </Button>
        </Group>
      </>
    );
  }

  return (
    <Page title="Audit Log" description="Who changed what, and what the appliance did by itself, newest first.">
      <Loaded query={entries}>
        {(rows) => (
          <DataTable
            label="Audit log"
            rows={rows.slice(0, PAGE_SIZE)}
            columns={COLUMNS}
            rowKey={(entry) => String(entry.id)}
            toolbar={toolbar(rows)}
            pageSize={PAGE_SIZE}
          />
        )}
      </Loaded>
    </Page>
  );
}
