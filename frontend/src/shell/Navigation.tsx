import {
  ArrowLeftRight,
  BadgeCheck,
  Bell,
  Database,
  FolderInput,
  HardDrive,
  KeyRound,
  Layers,
  LayoutDashboard,
  LifeBuoy,
  ListChecks,
  type LucideIcon,
  Network,
  ScrollText,
  Server,
  Share2,
  Users,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { AlertCount } from '../monitoring/alerts/AlertCount';
import { type Role, useUser } from '../access/session/session';
import classes from './shell.module.css';

interface Entry {
  to: string;
  label: string;
  icon: LucideIcon;
  hiddenFrom?: Role;
  badge?: ReactNode;
}

const GROUPS: { title?: string; entries: Entry[] }[] = [
  {
    entries: [
      { to: '/', label: 'Dashboard', icon: LayoutDashboard },
      { to: '/alerts', label: 'Alerts', icon: Bell, badge: <AlertCount /> },
    ],
  },
  {
    title: 'Storage',
    entries: [
      { to: '/virtual-disks', label: 'Virtual Disks', icon: Database },
      { to: '/shared-caches', label: 'Shared Caches', icon: Share2 },
      { to: '/pools', label: 'Pools', icon: Layers },
      { to: '/disks', label: 'Disks', icon: HardDrive },
      { to: '/exports', label: 'Exports', icon: Network },
      { to: '/peers', label: 'Peers', icon: ArrowLeftRight },
      { to: '/import', label: 'Import', icon: FolderInput },
    ],
  },
  {
    title: 'Appliance',
    entries: [
      { to: '/jobs', label: 'Jobs', icon: ListChecks },
      { to: '/license', label: 'Licence', icon: BadgeCheck },
      { to: '/system', label: 'System', icon: Server },
      { to: '/support', label: 'Support', icon: LifeBuoy },
    ],
  },
  {
    title: 'Access',
    entries: [
      { to: '/users', label: 'Users', icon: Users, hiddenFrom: 'viewer' },
      { to: '/tokens', label: 'API Tokens', icon: KeyRound },
      { to: '/audit', label: 'Audit Log', icon: ScrollText, hiddenFrom: 'viewer' },
    ],
  },
];

export function Navigation({ onNavigate }: { onNavigate: () => void }): ReactNode {
  const { role } = useUser();
  return GROUPS.map(({ title, entries }) => (
    <div key={title ?? ''} role="group" aria-label={title}>
      {title && <div className={classes.group}>{title}</div>}
      {entries
        .filter((entry) => entry.hiddenFrom !== role)
        .map(({ to, label, icon: Icon, badge }) => (
          <NavLink key={to} to={to} className={classes.link} onClick={onNavigate}>
            <Icon size={17} strokeWidth={1.8} />
            {label}
            {badge}
          </NavLink>
        ))}
    </div>
  ));
}
