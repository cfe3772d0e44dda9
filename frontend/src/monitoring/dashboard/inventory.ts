import type { Schemas } from '../../api/client';

/** All that the dashboard sums up. */
export interface Inventory {
  disks: Schemas['Disk'][];
  pools: Schemas['Pool'][];
  virtualDisks: Schemas['VirtualDisk'][];
  sharedCaches: Schemas['SharedCache'][];
  exports: Schemas['Export'][];
}
