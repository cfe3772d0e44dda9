import { createBrowserRouter, type RouteObject } from 'react-router';
import { AlertsPage } from './monitoring/alerts/AlertsPage';
import { AuditPage } from './access/audit/AuditPage';
import { DashboardPage } from './monitoring/dashboard/DashboardPage';
import { DisksPage } from './storage/disks/DisksPage';
import { ExportsPage } from './hosts/ExportsPage';
import { DiskPage } from './monitoring/health/DiskPage';
import { ImportPage } from './storage/imports/ImportPage';
import { JobsPage } from './appliance/jobs/JobsPage';
import { LicensePage } from './caching/license/LicensePage';
import { PeersPage } from './appliance/peers/PeersPage';
import { PoolPage } from './storage/pools/PoolPage';
import { PoolsPage } from './storage/pools/PoolsPage';
import { SessionGate } from './access/session/SessionGate';
import { SharedCachesPage } from './caching/shared-caches/SharedCachesPage';
import { Crash } from './shell/Crash';
import { NotFound } from './shell/NotFound';
import { Shell } from './shell/Shell';
import { SupportPage } from './monitoring/support/SupportPage';
import { SystemPage } from './appliance/system/SystemPage';
import { TokensPage } from './access/tokens/TokensPage';
import { UsersPage } from './access/users/UsersPage';
import { VirtualDiskPage } from './storage/virtual-disks/VirtualDiskPage';
import { VirtualDisksPage } from './storage/virtual-disks/VirtualDisksPage';

// No page loads lazily: its code could not be fetched during a restart, nor after an upgrade.
// ConsolePages.java lists the paths too.
const pages: RouteObject[] = [
  // Dashboard, virtual disks and exports
  { index: true, Component: DashboardPage },
  { path: 'virtual-disks', Component: VirtualDisksPage },
  { path: 'virtual-disks/:name', Component: VirtualDiskPage },
  { path: 'exports', Component: ExportsPage },

  // Storage and administration
  { path: 'pools', Component: PoolsPage },
  { path: 'pools/:name', Component: PoolPage },
  { path: 'shared-caches', Component: SharedCachesPage },
  { path: 'disks', Component: DisksPage },
  { path: 'disks/:id', Component: DiskPage },
  { path: 'peers', Component: PeersPage },
  { path: 'import', Component: ImportPage },
  { path: 'alerts', Component: AlertsPage },
  { path: 'audit', Component: AuditPage },
  { path: 'jobs', Component: JobsPage },
  { path: 'license', Component: LicensePage },
  { path: 'system', Component: SystemPage },
  { path: 'support', Component: SupportPage },
  { path: 'users', Component: UsersPage },
  { path: 'tokens', Component: TokensPage },
  { path: '*', Component: NotFound },
];

export const router = createBrowserRouter([
  {
    Component: SessionGate,
    ErrorBoundary: Crash,
    // The inner boundary keeps the navigation usable when a page fails.
    children: [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: pages }] }],
  },
]);
