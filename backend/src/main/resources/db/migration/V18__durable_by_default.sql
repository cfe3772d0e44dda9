-- The default was iSCSI alone. A list without iSCSI was an admin's choice, and stays.
update export set durable_writes = array['NBD', 'ISCSI'] where array_contains(durable_writes, 'ISCSI');
alter table export alter column durable_writes drop default;
