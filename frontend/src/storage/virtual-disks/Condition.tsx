import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { asSentence } from '../../api/problem';
import { LossNotice } from '../../caching/cache/LossNotice';
import { formatPercent } from '../../monitoring/charts/figures';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { UnknownDiskNotice } from './ConfirmDisk';
import { LockLostNotice } from './RbdLock';

/** Why a virtual disk is not fully in service, if it is not. */
export function Condition({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const { loadingProgress, rollbackProgress, error } = disk;
  if (loadingProgress != null) {
    return (
      <Notice tone="info" title="Loading the cache">
        <Stack gap="xs">
          <Text>{formatPercent(loadingProgress)} of its index of dirty data is read. Hosts are served next.</Text>
          <Progress size="sm" value={100 * loadingProgress} aria-label="Loading the cache" />
        </Stack>
      </Notice>
    );
  }
  if (disk.rbd?.lockLost) return <LockLostNotice disk={disk} open={open} />;
  if (disk.needsDiskConfirmation) return <UnknownDiskNotice disk={disk} open={open} />;
  if (disk.cache?.hasLoss) return <LossNotice disk={disk} open={open} />;
  if (rollbackProgress != null) {
    return (
      <Notice tone="info" title="Rollback">
        <Stack gap="xs">
          {error && <Text>{asSentence(error)}</Text>}
          <Text>
            {formatPercent(rollbackProgress)} is done. Hosts are served again at the end. It goes on after a restart.
          </Text>
          <Progress size="sm" value={100 * rollbackProgress} aria-label="Rollback" />
        </Stack>
      </Notice>
    );
  }
  return error && <Notice tone={disk.state === 'offline' ? 'bad' : 'warning'}>{error}</Notice>;
}
