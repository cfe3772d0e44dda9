import { api, type Schemas, unwrap } from '../../api/client';
import { exportRequest, type ExportValues } from '../../hosts/exportForm';
import { notifyDone } from '../../ui/notify';

/** Creates a virtual disk, in one step with its export if the form asks for one. */
export async function createVirtualDisk(
  virtualDisk: Schemas['NewVirtualDisk'],
  values: ExportValues & { exported: boolean },
): Promise<void> {
  const { name, defaultCacheError } = await unwrap(
    values.exported
      ? api.POST('/exported-virtual-disks', { body: { virtualDisk, export: exportRequest(values) } })
      : api.POST('/virtual-disks', { body: virtualDisk }),
  );
  const uncached = defaultCacheError ? ` It gets its cache later. ${defaultCacheError}` : '';
  notifyDone(`${name} is created${values.exported ? ' and exported' : ''}.${uncached}`);
}
