import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from './client';

// What more than one feature reads. A query that only one feature needs lives with that feature.

export function useDisks(): UseQueryResult<Schemas['Disk'][]> {
  return useQuery({ queryKey: ['disks'], queryFn: () => unwrap(api.GET('/disks')) });
}

export function usePools(): UseQueryResult<Schemas['Pool'][]> {
  return useQuery({
    queryKey: ['pools'],
    queryFn: () => unwrap(api.GET('/pools')),
    refetchInterval: (query) => (query.state.data?.some((pool) => pool.rebuild) ? 2000 : 5000),
  });
}

export function useVirtualDisks(): UseQueryResult<Schemas['VirtualDisk'][]> {
  return useQuery({ queryKey: ['virtual-disks'], queryFn: () => unwrap(api.GET('/virtual-disks')) });
}

export function useLicense(): UseQueryResult<Schemas['LicenseStatus']> {
  return useQuery({ queryKey: ['license'], queryFn: () => unwrap(api.GET('/license')) });
}

export function useSystem(): UseQueryResult<Schemas['SystemInfo']> {
  return useQuery({ queryKey: ['system'], queryFn: () => unwrap(api.GET('/system')) });
}

export function useSharedCaches(): UseQueryResult<Schemas['SharedCache'][]> {
  return useQuery({ queryKey: ['shared-caches'], queryFn: () => unwrap(api.GET('/shared-caches')) });
}

export function useCertificate(): UseQueryResult<Schemas['TlsCertificate']> {
  return useQuery({ queryKey: ['tls-certificate'], queryFn: () => unwrap(api.GET('/tls-certificate')) });
}
