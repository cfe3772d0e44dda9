-- They follow the virtual disk's label. Null is no limit.
alter table virtual_disk add column limit_iops bigint;
alter table virtual_disk add column limit_bytes_per_second bigint;
