import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { Tag } from '../../ui/badges';

export function ModeTag({ cache }: { cache: Pick<Schemas['CacheSummary'], 'mode' | 'mirror'> }): ReactNode {
  if (cache.mode !== 'write-back') return <Tag>Write-through</Tag>;
  return cache.mirror ? <Tag tone="info">Write-back</Tag> : <Tag tone="warning">Write-back, no mirror</Tag>;
}
