-- Follows the SSDs' labels. Which virtual disks use a shared cache is in their own records.
create table shared_cache (
    id uuid primary key,
    name varchar not null unique,
    mirror boolean not null,
    size_bytes bigint,
    bytes_per_ssd bigint not null,
    counted_bytes_per_ssd bigint not null,
    disks uuid array not null
);
