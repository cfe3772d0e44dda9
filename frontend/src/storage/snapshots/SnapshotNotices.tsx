import { Button, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { poolPath } from '../pools/pools';
import { ScheduleDialog } from './ScheduleDialog';
import { useSchedule } from './snapshots';

/** For the top of a virtual disk's page: a failing schedule, and what a clone has inherited from its origin. */
export function SnapshotNotices({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const { cloneOf, pool } = disk;
  const schedule = useSchedule(disk);
  return (
    <>
      {cloneOf?.hasLoss && (
        <Notice tone="warning" title="It was cloned from a damaged snapshot">
          Dirty data of {cloneOf.virtualDisk} was lost before it reached the snapshot {cloneOf.snapshot}, so this clone
          may hold older data in places. Check its file system, or clone another snapshot.
        </Notice>
      )}
      {cloneOf?.pending && (
        <Notice tone="info">
          Some of its data is still only on the SSDs of {cloneOf.virtualDisk}, and would be lost with them. That is
          being written back.
        </Notice>
      )}
      {schedule?.error && pool && (
        <Notice tone="warning" title="The snapshot schedule is failing">
          <Stack gap="xs">
            <Text>{schedule.error} It is tried again by itself.</Text>
            <Group gap="xs">
              <ActionButton
                variant="default"
                size="xs"
                onClick={() => open((close) => <ScheduleDialog disk={disk} schedule={schedule} onClose={close} />)}
              >
                Change the schedule
              </ActionButton>
              <Button component={Link} to={poolPath(pool)} variant="default" size="xs">
                Go to the pool
              </Button>
            </Group>
          </Stack>
        </Notice>
      )}
    </>
  );
}
