import { Stack, Title } from '@mantine/core';
import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { useActiveAlerts, useClearedAlerts } from './alerts';
import { ActiveAlertTable, ClearedAlertTable } from './AlertTable';
import { Channels } from './Channels';

export function AlertsPage(): ReactNode {
  const active = useActiveAlerts();
  const cleared = useClearedAlerts().data ?? [];
  return (
    <Page title="Alerts" description="What needs attention. An alert clears by itself once its cause is gone.">
      <Loaded query={active}>
        {(alerts) =>
          alerts.length > 0 ? (
            <ActiveAlertTable alerts={alerts} />
          ) : (
            <EmptyState icon={CircleCheck} title="No active alerts">
              Hotblock watches its disks, pools, virtual disks, caches and licence.
            </EmptyState>
          )
        }
      </Loaded>
      <Channels />
      {cleared.length > 0 && (
        <Stack gap="sm">
          <Title order={2}>History</Title>
          <ClearedAlertTable alerts={cleared} />
        </Stack>
      )}
    </Page>
  );
}
