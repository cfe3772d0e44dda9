import { type ReactNode, useEffect, useState } from 'react';
import { Outlet } from 'react-router';
import { queryClient } from '../../api/queryClient';
import { Unreachable } from '../../shell/Unreachable';
import { Loading } from '../../ui/Loaded';
import { UserContext, useSession } from './session';
import { SignIn } from './SignIn';

/** Shows the sign-in form in place of any page. The address stays, so signing in leads back to where one was. */
export function SessionGate(): ReactNode {
  const session = useSession().data;
  const user = session?.user;
  const [wasSignedIn, setWasSignedIn] = useState(false);
  if (user && !wasSignedIn) setWasSignedIn(true);

  useEffect(() => {
    // The next user must not see what this one could.
    if (!user) queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== 'session' });
  }, [user]);

  if (!session) {
    return (
      <>
        <Unreachable />
        <Loading />
      </>
    );
  }
  if (!user) return <SignIn sessionEnded={wasSignedIn} />;
  return (
    <UserContext value={user}>
      <Outlet />
    </UserContext>
  );
}
