import { Checkbox, type CheckboxProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatBytes } from '../../ui/format/size';
import { Notice } from '../../ui/Notice';

export const THIN_RISK = 'If the pool fills up, writes that need new space fail.';

export function ThinField(props: CheckboxProps): ReactNode {
  return (
    <Checkbox
      label="Thin"
      description={`It takes space only as hosts write, and may be larger than its pool. ${THIN_RISK}`}
      {...props}
    />
  );
}

/** For a thin virtual disk that could come to take `moreBytes` of the pool. */
export function OvercommitNotice({ pool, moreBytes }: { pool?: Schemas['Pool']; moreBytes: number }): ReactNode {
  if (pool?.freeBytes == null || moreBytes <= pool.freeBytes) return null;
  return (
    <Notice tone="warning">
      Hosts can then write more than the {formatBytes(pool.freeBytes)} that {pool.name} has free. Add a RAID group
      before they do: alerts say when. A full pool refuses writes that need new space, and loses nothing.
    </Notice>
  );
}
