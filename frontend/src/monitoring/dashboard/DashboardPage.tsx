import type { ReactNode } from 'react';
import { useActiveAlerts } from '../alerts/alerts';
import { ActiveAlertTable } from '../alerts/AlertTable';
import { useDisks, usePools, useSharedCaches, useSystem, useVirtualDisks } from '../../api/queries';
import { Performance } from '../charts/Performance';
import { useExports } from '../../hosts/exports';
import { useDialog } from '../../ui/Dialog';
import { Loaded } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { Page } from '../../ui/Page';
import { Bottlenecks } from './Bottlenecks';
import { Busiest } from './Busiest';
import { GettingStarted } from './GettingStarted';
import { Overview } from './Overview';

export function DashboardPage(): ReactNode {
  const queries = [
    useDisks(),
    usePools(),
    useVirtualDisks(),
    useExports(),
    useSystem(),
    useSharedCaches(),
    useActiveAlerts(),
  ] as const;
  const [{ data: disks }, { data: pools }, { data: virtualDisks }, { data: exports }, { data: system }] = queries;
  const sharedCaches = queries[5].data;
  const alerts = queries[6].data;
  const { dialog, open } = useDialog();

  function content(): ReactNode {
    if (!disks || !pools || !virtualDisks || !exports || !system || !sharedCaches || !alerts) return null;
    const inventory = { disks, pools, virtualDisks, sharedCaches, exports };
    return (
      <>
        <Overview inventory={inventory} problems={alerts.length} usage={system.cache} />
        {alerts.length > 0 && <ActiveAlertTable alerts={alerts} pageSize={8} />}
        {pools.length + virtualDisks.length === 0 && (
          <NextStep to="/import" label="Go to Import">
            Were these disks used by Hotblock before? Import them with their data.
          </NextStep>
        )}
        <GettingStarted inventory={inventory} open={open} />
        {virtualDisks.length > 0 && (
          <>
            <Performance simulated={virtualDisks.some((disk) => disk.simulated)} />
            <Bottlenecks />
            <Busiest virtualDisks={virtualDisks} />
          </>
        )}
      </>
    );
  }

  const slowest = queries.find((query) => query.error) ?? queries.find((query) => !query.data) ?? queries[0];
  return (
    <Page title="Dashboard">
      <Loaded<unknown> query={slowest}>{content}</Loaded>
      {dialog}
    </Page>
  );
}
