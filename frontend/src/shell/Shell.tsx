import { AppShell, Box, Burger, Drawer, Group } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Outlet, useLocation } from 'react-router';
import { ActiveJobs } from '../appliance/jobs/ActiveJobs';
import { UserMenu } from '../access/session/UserMenu';
import { Logo } from '../ui/theme/Logo';
import { ColorSchemeButton } from './ColorSchemeButton';
import { Navigation } from './Navigation';
import classes from './shell.module.css';
import { Unreachable } from './Unreachable';

export function Shell(): ReactNode {
  const [drawerOpen, drawer] = useDisclosure();
  const { pathname } = useLocation();
  return (
    <AppShell
      layout="alt"
      header={{ height: 56 }}
      navbar={{ width: 224, breakpoint: 'md', collapsed: { mobile: true } }}
      padding={{ base: 'md', md: 'xl' }}
      transitionDuration={0}
    >
      <a href="#content" className={classes.skip}>
        Skip to content
      </a>
      <AppShell.Navbar aria-label="Main" visibleFrom="md" className={classes.sidebar} withBorder={false} px="sm">
        <Group h={56} px="xs" mb="sm" flex="none">
          <Logo />
        </Group>
        <Navigation onNavigate={drawer.close} />
      </AppShell.Navbar>
      <Drawer
        opened={drawerOpen}
        onClose={drawer.close}
        size={260}
        title={<Logo />}
        classNames={{ content: classes.sidebar, header: classes.sidebar, close: classes.close }}
        closeButtonProps={{ 'aria-label': 'Close' }}
      >
        <nav aria-label="Main">
          <Navigation onNavigate={drawer.close} />
        </nav>
      </Drawer>
      <AppShell.Header className={classes.header}>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Group hiddenFrom="md" wrap="nowrap">
            <Burger size="sm" aria-label="Open navigation" onClick={drawer.open} />
            <Logo />
          </Group>
          <Box flex={1} />
          <ActiveJobs />
          <ColorSchemeButton />
          <UserMenu />
        </Group>
      </AppShell.Header>
      <AppShell.Main>
        <div id="content" data-page={pathname} tabIndex={-1} className={classes.content}>
          <Unreachable />
          <Outlet />
        </div>
      </AppShell.Main>
    </AppShell>
  );
}
