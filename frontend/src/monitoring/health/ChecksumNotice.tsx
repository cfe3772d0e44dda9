import type { ReactNode } from 'react';
import { usePools } from '../../api/queries';
import { poolPath } from '../../storage/pools/pools';
import { count } from '../../ui/format/text';
import { NextStep } from '../../ui/NextStep';

/** For a pool's member that has had wrong data. */
export function ChecksumNotice({ diskId }: { diskId: string }): ReactNode {
  const pool = usePools().data?.find(({ disks }) => disks.includes(diskId));
  const errors = pool?.members.find(({ id }) => id === diskId)?.checksumErrors;
  if (!pool || !errors) return null;
  return (
    <NextStep tone="warning" to={poolPath(pool.name)} label="Go to the pool">
      It has had {count(errors, 'checksum error')} since it joined {pool.name}. Check its cable and scrub the pool.
      Replace it if the count keeps rising.
    </NextStep>
  );
}
