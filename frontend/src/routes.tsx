import { createBrowserRouter, type RouteObject } from 'react-router';
import { AlertsPage } from './alerts/AlertsPage';
import { AuditPage } from './audit/AuditPage';
import { DashboardPage } from './dashboard/DashboardPage';
import { DisksPage } from './disks/DisksPage';
import { ExportsPage } from './exports/ExportsPage';
import { DiskPage } from './health/DiskPage';
import { ImportPage } from './imports/ImportPage';
import { JobsPage } from './jobs/JobsPage';
import { LicensePage } from './license/LicensePage';
import { PoolPage } from './pools/PoolPage';
import { PoolsPage } from './pools/PoolsPage';
import { SessionGate } from './session/SessionGate';
import { SharedCachesPage } from './shared-caches/SharedCachesPage';
import { Crash } from './shell/Crash';
import { NotFound } from './shell/NotFound';
import { Shell } from './shell/Shell';
import { SupportPage } from './support/SupportPage';
import { SystemPage } from './system/SystemPage';
import { TokensPage } from './tokens/TokensPage';
import { UsersPage } from './users/UsersPage';
import { VirtualDiskPage } from './virtual-disks/VirtualDiskPage';
import { VirtualDisksPage } from './virtual-disks/VirtualDisksPage';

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
