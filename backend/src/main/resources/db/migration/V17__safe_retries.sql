-- ETags cover secrets too, so they are keyed: a viewer cannot test guesses against one.
create table etag_key (secret binary(32) not null);
insert into etag_key values (secure_rand(32));

-- Without the caller's token, which the store lacks, a row tells nothing of its request or its reply.
create table idempotency_key (
    id binary(32) primary key,
    arrival bigint generated always as identity,
    caller varchar(63) not null,
    created timestamp with time zone not null,
    fingerprint binary(32) not null,
    reply varbinary(131072)
);
create index idempotency_key_of_caller on idempotency_key (caller, arrival);
