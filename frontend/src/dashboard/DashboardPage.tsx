import type { ReactNode } from 'react';
import { useDisks, usePools, useSharedCaches, useSystem, useVirtualDisks } from '../api/queries';
import { Performance } from '../charts/Performance';
import { useExports } from '../exports/exports';
import { useDialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';
import { NextStep } from '../ui/NextStep';
import { Page } from '../ui/Page';
import { Busiest } from './Busiest';
import { GettingStarted } from './GettingStarted';
import { Overview } from './Overview';
import { problemsOf } from './problems';
import { ProblemTable } from './ProblemTable';

export function DashboardPage(): ReactNode {
  const queries = [useDisks(), usePools(), useVirtualDisks(), useExports(), useSystem(), useSharedCaches()] as const;
  const [{ data: disks }, { data: pools }, { data: virtualDisks }, { data: exports }, { data: system }] = queries;
  const sharedCaches = queries[5].data;
  const { dialog, open } = useDialog();

  function content(): ReactNode {
    if (!disks || !pools || !virtualDisks || !exports || !system || !sharedCaches) return null;
    const inventory = { disks, pools, virtualDisks, sharedCaches, exports };
    const problems = problemsOf(inventory);
    return (
      <>
        <Overview inventory={inventory} problems={problems.length} usage={system.cache} />
        {problems.length > 0 && <ProblemTable problems={problems} />}
        {pools.length + virtualDisks.length === 0 && (
          <NextStep to="/import" label="Go to Import">
            Were these disks used by Hotblock before? Import them with their data.
          </NextStep>
        )}
        <GettingStarted inventory={inventory} open={open} />
        {virtualDisks.length > 0 && (
          <>
            <Performance simulated={virtualDisks.some((disk) => disk.simulated)} />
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
