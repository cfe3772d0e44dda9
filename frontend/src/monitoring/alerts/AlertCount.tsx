import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import { count } from '../../ui/format/text';
import { isCritical, useActiveAlerts } from './alerts';

/** For the navigation, which is dark in both schemes. */
export function AlertCount(): ReactNode {
  const alerts = useActiveAlerts().data ?? [];
  if (alerts.length === 0) return null;
  const critical = alerts.some(isCritical);
  return (
    <Badge
      role="img"
      aria-label={count(alerts.length, 'active alert')}
      ml="auto"
      px={7}
      variant="filled"
      bg={critical ? 'red.9' : 'yellow.4'}
      c={critical ? 'white' : 'black'}
    >
      {alerts.length}
    </Badge>
  );
}
