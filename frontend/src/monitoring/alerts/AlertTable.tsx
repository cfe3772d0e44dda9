import { Anchor, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatDateTime } from '../../ui/format/time';
import { StateBadge } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { type Alert, describeSubject } from './alerts';

const WRAP = { overflowWrap: 'anywhere' } as const;

function hardware({ subject: { model, serial, bay } }: Alert): string {
  return [model, serial && `serial ${serial}`, bay && `bay ${bay}`].filter(Boolean).join(', ');
}

const COLUMNS: Column<Alert>[] = [
  { header: 'Severity', cell: (alert) => <StateBadge state={alert.severity} /> },
  {
    header: 'Object',
    cell: (alert) => {
      const { title, to } = describeSubject(alert);
      return (
        <>
          <Anchor component={Link} to={to} fw={560} display="block" miw={120} style={WRAP}>
            {title}
          </Anchor>
          <Text size="xs" c="dimmed" style={WRAP}>
            {hardware(alert)}
          </Text>
        </>
      );
    },
  },
  {
    header: 'Problem',
    cell: (alert) => (
      <>
        <Text style={WRAP}>{alert.message}</Text>
        {!alert.clearedAt && (
          <Text size="xs" c="dimmed" mt={2} style={WRAP}>
            {alert.remedy}
          </Text>
        )}
      </>
    ),
  },
  { header: 'Raised', wideOnly: true, cell: (alert) => <Time instant={alert.raisedAt} /> },
];

const CLEARED: Column<Alert> = {
  header: 'Cleared',
  cell: (alert) => alert.clearedAt && <Time instant={alert.clearedAt} />,
};

function Time({ instant }: { instant: string }): ReactNode {
  return <Text style={{ whiteSpace: 'nowrap' }}>{formatDateTime(instant)}</Text>;
}

export function ActiveAlertTable({ alerts, pageSize }: { alerts: Alert[]; pageSize?: number }): ReactNode {
  return (
    <DataTable
      label="Active alerts"
      rows={alerts}
      columns={COLUMNS}
      rowKey={(alert) => String(alert.id)}
      pageSize={pageSize}
    />
  );
}

export function ClearedAlertTable({ alerts }: { alerts: Alert[] }): ReactNode {
  return (
    <DataTable
      label="Cleared alerts"
      rows={alerts}
      columns={[...COLUMNS, CLEARED]}
      rowKey={(alert) => String(alert.id)}
      search={(alert) => `${alert.severity} ${alert.kind} ${alert.message} ${hardware(alert)}`}
      pageSize={10}
    />
  );
}
