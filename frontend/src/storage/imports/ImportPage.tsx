import { Button } from '@mantine/core';
import { FolderInput, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useVirtualDisks } from '../../api/queries';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { AdoptedCard } from './AdoptedCard';
import { FoundSharedCacheCard } from './FoundSharedCacheCard';
import { useImports } from './imports';
import { PoolCard } from './PoolCard';

export function ImportPage(): ReactNode {
  const imports = useImports();
  const { dialog, open } = useDialog();
  const onward = !!useVirtualDisks().data?.length && (
    <Button component={Link} to="/virtual-disks">
      Go to Virtual Disks
    </Button>
  );
  const rescan = (
    <Button
      variant="default"
      leftSection={<RefreshCw size={16} />}
      loading={imports.isFetching}
      onClick={() => void imports.refetch()}
    >
      Scan again
    </Button>
  );
  return (
    <Page
      title="Import"
      description="Pools, virtual disks and caches that are on the disks, but unknown to this appliance. Importing keeps their data."
      actions={rescan}
    >
      <Loaded query={imports}>
        {({ pools, adopted, sharedCaches }) => (
          <>
            {pools.length + adopted.length + sharedCaches.length === 0 && (
              <EmptyState icon={FolderInput} title="Nothing to import" action={onward}>
                After moving disks here or losing the data folder, connect the hard disks and their SSDs, and scan
                again.
              </EmptyState>
            )}
            {pools.map((pool) => (
              <PoolCard key={pool.id} pool={pool} open={open} />
            ))}
            {adopted.map((found) => (
              <AdoptedCard key={found.id} found={found} open={open} />
            ))}
            {sharedCaches.map((found) => (
              <FoundSharedCacheCard key={found.id} found={found} />
            ))}
          </>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
