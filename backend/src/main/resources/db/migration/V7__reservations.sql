-- SCSI persistent reservations.
create table scsi_reservation (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    generation int not null,
    -- Null while nothing is reserved.
    type varchar
);

create table scsi_registration (
    virtual_disk_id uuid not null references scsi_reservation (virtual_disk_id) on delete cascade,
    place int not null,
    initiator varchar not null,
    isid bigint not null,
    portal_group int not null,
    reservation_key bigint not null,
    -- False for all where the reservation's type makes every registrant a holder.
    sole_holder boolean not null,
    primary key (virtual_disk_id, place)
);
