import { createBrowserRouter, type RouteObject } from 'react-router';
import { SessionGate } from './session/SessionGate';
import { Crash } from './shell/Crash';
import { NotFound } from './shell/NotFound';
import { Shell } from './shell/Shell';
import { Loading } from './ui/Loaded';

// Pages with charts load lazily: the chart library is half of the console's code.
const pages: RouteObject[] = [
  // Dashboard, virtual disks and exports

  // Storage and administration
  { path: '*', Component: NotFound },
];

export const router = createBrowserRouter([
  {
    Component: SessionGate,
    ErrorBoundary: Crash,
    HydrateFallback: Loading,
    // The inner boundary keeps the navigation usable when a page fails.
    children: [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: pages }] }],
  },
]);
