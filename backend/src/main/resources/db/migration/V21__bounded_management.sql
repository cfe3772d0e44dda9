-- The service numbers jobs itself, so that they can start while the store fails.
alter table job alter column sequence drop identity;

-- Dropping expired keys would otherwise read every kept reply.
create index idempotency_key_by_age on idempotency_key (created);
