import { MutationCache, QueryClient } from '@tanstack/react-query';

export const queryClient: QueryClient = new QueryClient({
  // One change shows in many lists, so each refreshes all that is on screen. So does a failure, which may be partial.
  mutationCache: new MutationCache({ onSettled: () => refreshAll() }),
  defaultOptions: {
    // The browser's idea of being offline says nothing about an appliance on the same machine or network.
    queries: { networkMode: 'always', retry: false, refetchInterval: 5000, staleTime: 1000 },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

const REFRESH_WAIT_MS = 1500;

/** Resolves once the screen is current, or soon anyway: one slow list must not hold a dialog open. */
export function refreshAll(): Promise<void> {
  const patience = new Promise<void>((resolve) => setTimeout(resolve, REFRESH_WAIT_MS));
  return Promise.race([queryClient.invalidateQueries(), patience]);
}
