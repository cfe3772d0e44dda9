import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

export function virtualDiskPath(name: string): string {
  return `/virtual-disks/${encodeURIComponent(name)}`;
}

export function VirtualDiskLink({ name }: { name: string }): ReactNode {
  return (
    <Anchor component={Link} to={virtualDiskPath(name)} fw={560} style={{ overflowWrap: 'anywhere' }}>
      {name}
    </Anchor>
  );
}
