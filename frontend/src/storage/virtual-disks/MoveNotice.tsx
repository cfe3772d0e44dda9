import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { Notice } from '../../ui/Notice';
import { poolPath } from '../pools/pools';

/** A running move's progress, and the way to cancel it, are its job's. */
export function MoveNotice({ disk: { move } }: { disk: Schemas['VirtualDisk'] }): ReactNode {
  if (!move) return null;
  if (move.progress != null) {
    return <Notice tone="info">It is moving to the pool {move.pool}. Hosts go on working.</Notice>;
  }
  return (
    <Notice tone="warning" title={`Its move to ${move.pool} was cut short`}>
      <Stack gap="xs" align="flex-start">
        <Text>Bring both ends of the move online. Hotblock then keeps the right copy and frees the other.</Text>
        <Button component={Link} to={poolPath(move.pool)} variant="default" size="xs">
          Go to the pool
        </Button>
      </Stack>
    </Notice>
  );
}
