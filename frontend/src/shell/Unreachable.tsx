import { Box } from '@mantine/core';
import { type ReactNode, useEffect } from 'react';
import { queryClient, refreshAll } from '../api/queryClient';
import { useReachable } from '../api/reachability';
import { Notice } from '../ui/Notice';

const RETRY_MS = 2000;

/** Says so while the service does not answer, and keeps asking until it does. */
export function Unreachable(): ReactNode {
  const reachable = useReachable();
  useEffect(() => {
    if (reachable) return;
    const ask = (): void => void queryClient.refetchQueries({ queryKey: ['session'] }, { cancelRefetch: false });
    const timer = setInterval(ask, RETRY_MS);
    return () => {
      clearInterval(timer);
      void refreshAll();
    };
  }, [reachable]);

  if (reachable) return null;
  return (
    <Box pos="sticky" top={64} mb="md" style={{ zIndex: 50 }}>
      <Notice tone="bad" title="Hotblock is unreachable">
        The service may be restarting, or the network may be down. What you see may be out of date. The console
        reconnects by itself.
      </Notice>
    </Box>
  );
}
