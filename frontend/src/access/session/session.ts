import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { api, type Schemas, setCsrfToken, unwrap } from '../../api/client';

type Session = Schemas['SessionState'];
export type SessionUser = Schemas['SessionUser'];
export type Role = SessionUser['role'];

export async function fetchSession(): Promise<Session> {
  const session = await unwrap(api.GET('/session'));
  setCsrfToken(session.csrfToken);
  return session;
}

export function useSession(): UseQueryResult<Session> {
  return useQuery({ queryKey: ['session'], queryFn: fetchSession, refetchInterval: false });
}

export const UserContext = createContext<SessionUser | null>(null);

export function useUser(): SessionUser {
  const user = use(UserContext);
  if (!user) throw new Error('Nobody is signed in.');
  return user;
}

/** Why this user may not change the appliance, or null if they may. */
export function useRoleRefusal(): string | null {
  const { role } = useUser();
  return role === 'admin' ? null : `Only an admin can do this. Your role is ${role}.`;
}
