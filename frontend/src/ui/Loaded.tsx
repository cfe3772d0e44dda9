import { Center, Loader } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { hasCode } from '../api/problem';
import { Notice } from './Notice';

export function Loading(): ReactNode {
  return (
    <Center p="xl" role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

interface Props<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** Shows a query's data once there is some, and keeps showing the last of it while refreshing fails. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  // The shell has its own notice for an unreachable service.
  const error = hasCode(query.error, 'unreachable') ? null : query.error;
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {query.data !== undefined ? children(query.data) : !error && <Loading />}
    </>
  );
}
