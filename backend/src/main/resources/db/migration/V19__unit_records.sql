-- A copy of what each virtual disk's label says of its SCSI reservations and portal groups, as UnitRecord writes it.
create table scsi_unit (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    text varchar not null
);

insert into scsi_unit
select head.virtual_disk_id,
    concat('generation ', head.generation, char(10), 'type ' || head.type || char(10), (
        select listagg(
                concat(casewhen(sole_holder, 'holder ', 'key '), reservation_key, ' ', isid, ' ', portal_group, ' ',
                    initiator, char(10)),
                '') within group (order by place)
        from scsi_registration
        where virtual_disk_id = head.virtual_disk_id))
from scsi_reservation head;

drop table scsi_registration;
drop table scsi_reservation;
