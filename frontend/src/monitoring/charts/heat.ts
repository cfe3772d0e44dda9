import type { Schemas } from '../../api/client';

export interface Region {
  startBytes: number;
  sizeBytes: number;
  iops: number;
  cachedBytes: number;
}

export const HEAT_LEVELS = 5;

/** Rates fade and never reach zero. */
const IDLE_IOPS = 0.01;

export function regionsOf(map: Schemas['HeatMap'], diskBytes: number): Region[] {
  return map.regions.map(({ readIops, writeIops, cachedBytes }, index) => {
    const startBytes = index * map.regionBytes;
    // The map may know of a growth before `diskBytes` does.
    const sizeBytes = startBytes < diskBytes ? Math.min(map.regionBytes, diskBytes - startBytes) : map.regionBytes;
    const iops = readIops + writeIops;
    return { startBytes, sizeBytes, cachedBytes, iops: iops < IDLE_IOPS ? 0 : iops };
  });
}

/** 0 is idle. Each level above has three times the rate of the one below, and the highest holds the peak. */
export function heatLevel(iops: number, peakIops: number): number {
  return iops === 0 ? 0 : Math.max(1, HEAT_LEVELS - Math.floor(Math.log(peakIops / iops) / Math.log(3)));
}

export function hottestFirst(regions: Region[]): Region[] {
  return regions.filter((region) => region.iops > 0).toSorted((a, b) => b.iops - a.iops);
}

/** The fewest regions that get `share` of all requests, added up. Null on an idle disk. */
export function hotSet(regions: Region[], share: number): Omit<Region, 'startBytes'> | null {
  const wantedIops = share * regions.reduce((sum, region) => sum + region.iops, 0);
  const set = { sizeBytes: 0, iops: 0, cachedBytes: 0 };
  for (const region of hottestFirst(regions)) {
    if (set.iops >= wantedIops) break;
    set.sizeBytes += region.sizeBytes;
    set.iops += region.iops;
    set.cachedBytes += region.cachedBytes;
  }
  return set.iops > 0 ? set : null;
}
