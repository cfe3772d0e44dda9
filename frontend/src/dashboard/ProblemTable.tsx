import { Anchor, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { StateBadge } from '../ui/badges';
import { type Column, DataTable } from '../ui/DataTable';
import type { HealthProblem } from './problems';

const COLUMNS: Column<HealthProblem>[] = [
  {
    header: 'Needs attention',
    cell: ({ subject, to }) => (
      <Anchor component={Link} to={to} fw={560} style={{ overflowWrap: 'anywhere' }}>
        {subject}
      </Anchor>
    ),
  },
  { header: 'State', cell: ({ state }) => <StateBadge state={state} /> },
  { header: 'Why', cell: ({ reason }) => <Text style={{ overflowWrap: 'anywhere' }}>{reason}</Text> },
];

export function ProblemTable({ problems }: { problems: HealthProblem[] }): ReactNode {
  return <DataTable label="Problems" rows={problems} columns={COLUMNS} rowKey={(row) => row.subject} pageSize={8} />;
}
