import { Group, SegmentedControl, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { LIVE_REFRESH_MS } from '../../monitoring/charts/activity';
import { regionsOf } from '../../monitoring/charts/heat';
import { HeatMap } from '../../monitoring/charts/HeatMap';
import { SimulatedBadge } from '../../ui/badges';
import { Loaded } from '../../ui/Loaded';
import { Section } from '../../ui/Page';
import { usePins } from '../../caching/warming/pins';

export function HeatMapCard({ disk }: { disk: Schemas['VirtualDisk'] }): ReactNode {
  const { name } = disk;
  const open = disk.state !== 'offline';
  const [view, setView] = useState('Map');
  const map = useQuery({
    queryKey: ['heat-map', name],
    queryFn: () => unwrap(api.GET('/virtual-disks/{name}/heat-map', { params: { path: { name } } })),
    refetchInterval: LIVE_REFRESH_MS,
    enabled: open,
  });
  const pins = usePins(name).data?.ranges ?? [];
  const controls = (
    <Group gap="xs" my={-4}>
      {disk.simulated && <SimulatedBadge />}
      <SegmentedControl size="xs" aria-label="View" data={['Map', 'Table']} value={view} onChange={setView} />
    </Group>
  );
  return (
    <Section title="Heat map" actions={open && controls}>
      {open ? (
        <Loaded query={map}>
          {(data) => <HeatMap regions={regionsOf(data, disk.sizeBytes)} pins={pins} asTable={view === 'Table'} />}
        </Loaded>
      ) : (
        <Text c="dimmed">There is none while the virtual disk is offline.</Text>
      )}
    </Section>
  );
}
