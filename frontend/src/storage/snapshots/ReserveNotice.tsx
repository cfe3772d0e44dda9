import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatBytes } from '../../ui/format/size';
import { someOf } from '../../ui/format/text';
import { Notice } from '../../ui/Notice';

/** What the first snapshot of a thick virtual disk costs. Whether its pool has that much is for the engine to say. */
export function ReserveNotice({ disks }: { disks: Schemas['VirtualDisk'][] }): ReactNode {
  const thick = disks.filter(({ thin, snapshots, reservedBytes }) => !thin && !snapshots && reservedBytes === 0);
  if (thick.length === 0) return null;
  const bytes = thick.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  return (
    <Notice tone="info">
      {someOf(thick.map(({ name }) => name))} {thick.length === 1 ? 'is' : 'are'} thick, so the first snapshot reserves
      about {formatBytes(bytes)} more of the pool, and writes can never fail for lack of space. To do without that,
      choose Make thin under Actions first.
    </Notice>
  );
}
