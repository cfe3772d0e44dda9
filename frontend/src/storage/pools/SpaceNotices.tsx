import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { isCritical, useActiveAlerts } from '../../monitoring/alerts/alerts';
import { formatPercent } from '../../monitoring/charts/figures';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { AddGroupButton } from './AddGroupDialog';
import type { Pool } from './pools';

const FILLING = ['pool-filling', 'pool-full-soon'];

/** What more room would mend. When a pool counts as filling is for the service to say, so those are its alerts. */
export function SpaceNotices({ pool, open }: { pool: Pool; open: OpenDialog }): ReactNode {
  const alerts = (useActiveAlerts().data ?? []).filter(
    ({ kind, subject }) => FILLING.includes(kind) && subject.name === pool.name,
  );
  return (
    <>
      {alerts.length > 0 && (
        <Notice tone={alerts.some(isCritical) ? 'bad' : 'warning'} title="The pool is running out of space">
          <Stack gap="xs" align="flex-start">
            <Text>
              {alerts.map(({ message }) => message).join(' ')} {alerts[0]?.remedy}
            </Text>
            <AddGroupButton pool={pool} open={open} />
          </Stack>
        </Notice>
      )}
      {pool.checksumsLackRoom && (
        <Notice tone="warning" title="There is no room for more checksums">
          <Stack gap="xs" align="flex-start">
            <Text>
              The pool is from an earlier release, and checksums cover {formatPercent(pool.checksumCoverage ?? 0)} of
              it. Wrong data in the rest can go unnoticed. Add a group, or move or delete a virtual disk, and they are
              added by themselves.
            </Text>
            <AddGroupButton pool={pool} open={open} />
          </Stack>
        </Notice>
      )}
    </>
  );
}
