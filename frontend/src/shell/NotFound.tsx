import { Button } from '@mantine/core';
import { Compass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EmptyState } from '../ui/EmptyState';
import { Page } from '../ui/Page';

export function NotFound(): ReactNode {
  return (
    <Page title="Page not found">
      <EmptyState
        icon={Compass}
        title="There is nothing at this address"
        action={
          <Button component={Link} to="/">
            Go to the dashboard
          </Button>
        }
      >
        It may be mistyped, or what it led to may have been deleted.
      </EmptyState>
    </Page>
  );
}
