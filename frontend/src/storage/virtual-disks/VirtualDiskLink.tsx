import { Anchor } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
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

/** The first `most` of them, within a sentence. */
export function VirtualDiskLinks({ names, most }: { names: string[]; most: number }): ReactNode {
  return (
    <>
      {names.slice(0, most).map((name, index) => (
        <Fragment key={name}>
          {index > 0 && ', '}
          <VirtualDiskLink name={name} />
        </Fragment>
      ))}
      {names.length > most && ` and ${names.length - most} more`}
    </>
  );
}
