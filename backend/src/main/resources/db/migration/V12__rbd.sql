-- JSON: where a virtual disk's Ceph RBD image is. Keys stay in Ceph's own files.
alter table virtual_disk add column rbd varchar;
