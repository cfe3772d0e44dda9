import { Plus, Share2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSharedCaches } from '../../api/queries';
import { ActionButton } from '../../ui/actions';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { CreateSharedCacheDialog } from './CreateSharedCacheDialog';
import { SharedCacheCard } from './SharedCacheCard';

export function SharedCachesPage(): ReactNode {
  const caches = useSharedCaches();
  const { dialog, open } = useDialog();
  const create = (
    <ActionButton
      leftSection={<Plus size={16} />}
      onClick={() => open((close) => <CreateSharedCacheDialog existing={caches.data ?? []} onClose={close} />)}
    >
      Create shared cache
    </ActionButton>
  );
  return (
    <Page
      title="Shared Caches"
      description="Sets of SSDs that each serve several virtual disks."
      actions={!!caches.data?.length && create}
    >
      <Loaded query={caches}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState icon={Share2} title="No shared caches yet" action={create}>
              With fewer SSDs than virtual disks, share them. Each virtual disk keeps its own I/O type and mode. Set SSD
              Caching can make one on the spot, too.
            </EmptyState>
          ) : (
            all.map((cache) => <SharedCacheCard key={cache.id} cache={cache} open={open} />)
          )
        }
      </Loaded>
      {dialog}
    </Page>
  );
}
