import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';

export type Health = Schemas['DiskHealth'];
export type SurfaceScan = Schemas['SurfaceScan'];
export type Qualification = Schemas['Qualification'];

const TWO_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });

export function diskPath(id: string): string {
  return `/disks/${id}`;
}

export function useHealth(): UseQueryResult<Health[]> {
  return useQuery({ queryKey: ['disk-health'], queryFn: () => unwrap(api.GET('/disk-health')) });
}

export function useTests(id: string, running: boolean): UseQueryResult<Schemas['DiskTests']> {
  return useQuery({
    queryKey: ['disk-tests', id],
    queryFn: () => unwrap(api.GET('/disks/{id}/tests', { params: { path: { id } } })),
    refetchInterval: running ? 2000 : 5000,
  });
}

/** Against these SSDs together, or without any, against each registered SSD alone. */
export function useSsdWarnings(disks?: string[], mirror = false): Schemas['SsdWarning'][] {
  const warnings = useQuery({
    queryKey: ['ssd-warnings', disks, mirror],
    queryFn: () => unwrap(api.GET('/ssd-warnings', { params: { query: { disks, mirror } } })),
    enabled: disks?.length !== 0,
  });
  return warnings.data ?? [];
}

export function formatRoughly(value: number): string {
  return TWO_DIGITS.format(value);
}
