import { Button } from '@mantine/core';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { messageOf } from '../api/problem';
import { EmptyState } from '../ui/EmptyState';

export function Crash(): ReactNode {
  return (
    <EmptyState
      icon={TriangleAlert}
      title="The console could not show this page"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      This does not affect your storage. After an upgrade, reloading is all it takes. The cause:{' '}
      {messageOf(useRouteError())}
    </EmptyState>
  );
}
