package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Content;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskUse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded of a pool. Its disks and its spares are those that it has claimed.
 *
 * @param groups as they last stood while the pool worked, as did its {@code members}
 * @param givenUp for each spare that was named with {@code wipe}, what was on it then
 * @param leavingGroup the group whose removal an admin has asked for, until that ends
 */
public record Pool(
        UUID id,
        String name,
        long capacityBytes,
        List<Group> groups,
        List<Member> members,
        Map<UUID, Content> givenUp,
        ScrubSchedule scrub,
        @Nullable Integer leavingGroup) {

    public record Member(UUID id, MemberState state) {}

    /** {@code disks} are in the order of its slots, and {@code memberBytes} is the least size of a replacement. */
    public record Group(int id, String raid, List<UUID> disks, long capacityBytes, long memberBytes) {

        static List<Group> of(PoolStatus status) {
            return status.groups().stream()
                    .map(it -> new Group(it.id(), it.raid(), it.disks(), it.capacityBytes(), it.memberBytes()))
                    .toList();
        }

        boolean isRedundant() {
            return Raid.of(raid).isRedundant();
        }
    }

    static Pool planned(UUID id, String name, ScrubSchedule scrub) {
        return new Pool(id, name, 0, List.of(), List.of(), Map.of(), scrub, null);
    }

    DiskUse use(DiskUse.Role role) {
        return new DiskUse(role, id, name);
    }

    Optional<Member> member(UUID disk) {
        return members.stream().filter(member -> member.id().equals(disk)).findAny();
    }

    Optional<Group> group(int groupId) {
        return groups.stream().filter(group -> group.id() == groupId).findAny();
    }

    Optional<Group> groupOf(UUID disk) {
        return groups.stream().filter(group -> group.disks().contains(disk)).findAny();
    }

    /** Whether any of its groups can do without a disk. */
    boolean hasRedundancy() {
        return groups.stream().anyMatch(Group::isRedundant);
    }

    /** The least size of a disk that is of use to some group. */
    long leastMemberBytes() {
        return groups.stream()
                .filter(group -> group.isRedundant() || !hasRedundancy())
                .mapToLong(Group::memberBytes)
                .min()
                .orElse(0);
    }

    /** Whether the admin has given up what is now on this spare. */
    boolean mayWipe(Disk spare) {
        return spare.content().equals(givenUp.get(spare.id()));
    }

    Pool withLayout(long newCapacityBytes, List<Group> newGroups, List<Member> newMembers) {
        return new Pool(id, name, newCapacityBytes, newGroups, newMembers, givenUp, scrub, leavingGroup);
    }

    Pool withGivenUp(Map<UUID, Content> newGivenUp) {
        return new Pool(id, name, capacityBytes, groups, members, newGivenUp, scrub, leavingGroup);
    }

    Pool withScrub(ScrubSchedule newScrub) {
        return new Pool(id, name, capacityBytes, groups, members, givenUp, newScrub, leavingGroup);
    }

    Pool withLeavingGroup(@Nullable Integer group) {
        return new Pool(id, name, capacityBytes, groups, members, givenUp, scrub, group);
    }
}
