package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded of a pool. Its disks and its spares are those that it has claimed.
 *
 * @param memberBytes the least size of a replacement
 * @param members as they last stood while the pool worked
 * @param givenUp for each spare that was named with {@code wipe}, what was on it then
 */
public record Pool(
        UUID id,
        String name,
        String raid,
        long capacityBytes,
        long memberBytes,
        List<Member> members,
        Map<UUID, Content> givenUp,
        ScrubPlan scrub) {
    /** {@code replacement} is the disk that it is being copied to. Only a view has that. */
    @Schema(name = "PoolMember")
    public record Member(
            UUID id, MemberState state, @Nullable UUID replacement) {
        public Member(UUID id, MemberState state) {
            this(id, state, null);
        }
    }

    static Pool planned(UUID id, String name, String raid, ScrubPlan scrub) {
        return new Pool(id, name, raid, 0, 0, List.of(), Map.of(), scrub);
    }

    Raid level() {
        return Raid.of(raid);
    }

    DiskUse use(DiskUse.Role role) {
        return new DiskUse(role, id, name);
    }

    Optional<Member> member(UUID disk) {
        return members.stream().filter(member -> member.id().equals(disk)).findAny();
    }

    /** Whether the admin has given up what is now on this spare. */
    boolean mayWipe(Disk spare) {
        return spare.content().equals(givenUp.get(spare.id()));
    }

    Pool withLayout(long newCapacityBytes, long newMemberBytes, List<Member> newMembers) {
        return new Pool(id, name, raid, newCapacityBytes, newMemberBytes, newMembers, givenUp, scrub);
    }

    Pool withGivenUp(Map<UUID, Content> newGivenUp) {
        return new Pool(id, name, raid, capacityBytes, memberBytes, members, newGivenUp, scrub);
    }

    Pool withScrub(ScrubPlan newScrub) {
        return new Pool(id, name, raid, capacityBytes, memberBytes, members, givenUp, newScrub);
    }
}
