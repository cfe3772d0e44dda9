import { Checkbox, type CheckboxProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';

/** Shown only for a pool that has a default cache. */
export function SkipDefaultCacheField({ pool, ...input }: CheckboxProps & { pool?: Schemas['Pool'] }): ReactNode {
  if (!pool?.defaultCache) return null;
  const delay = pool.defaultCacheError ? ` It has to wait for that. ${pool.defaultCacheError}` : '';
  return (
    <Checkbox
      label="Leave it without a cache"
      description={`Otherwise it is cached in ${pool.defaultCache.sharedCache ?? ''}, the pool’s default.${delay}`}
      {...input}
    />
  );
}
