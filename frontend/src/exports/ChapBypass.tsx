import type { ReactNode } from 'react';
import { Notice } from '../ui/Notice';

/** For an export that has both CHAP and NBD. TLS is no help: it proves who the appliance is, not who the host is. */
export function ChapBypass(): ReactNode {
  return (
    <Notice tone="warning">
      NBD is open beside CHAP: any allowed host can use the virtual disk over NBD, without the secret.
    </Notice>
  );
}
