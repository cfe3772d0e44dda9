import { count } from '../../ui/format/text';

const LABELS: Record<string, string> = {
  adaptive: 'Adaptive',
  database: 'Database',
  'file-system': 'File System',
  'web-service': 'Web Service',
  custom: 'Customization',
};

export function ioTypeLabel(name: string): string {
  return LABELS[name] ?? name;
}

/** After how many reads or writes of a block its data is cached. */
export function thresholdText(threshold: number, noun: 'read' | 'write'): string {
  return threshold === 0 ? 'Never' : count(threshold, noun);
}
