package io.hotblock.platform.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.hotblock.SharedAppliance;
import io.hotblock.platform.problem.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JobsTest extends SharedAppliance {
    private Job submit(String subject, Jobs.JobWork work) {
        return box.bean(Jobs.class).submit("test", subject, work);
    }

    private JsonNode now(Job job) {
        return box.get("/jobs/" + job.id()).ok();
    }

    private JsonNode ended(Job job) {
        return box.get("/jobs/" + job.id() + "?wait=true").ok();
    }

    private Job runUntilCancelled(String subject) {
        var job = submit(subject, context -> {
            context.progress(0.25);
            context.secondsLeft(9L);
            while (!context.cancelled()) {
                Thread.sleep(5);
            }
            throw new CancellationException();
        });
        await().until(() -> now(job).get("secondsLeft").asInt(0) == 9);
        return job;
    }

    @Test
    void waitingGivesTheResult() {
        var reply = box.bean(Jobs.class).accepted(submit("a", context -> Map.of("answer", 42)), true);
        assertThat(reply.getStatusCode().value()).isEqualTo(202);
        assertThat(reply.getBody().state()).isEqualTo(Job.State.SUCCEEDED);
        assertThat(now(reply.getBody()).at("/result/answer").asInt()).isEqualTo(42);
        assertThat(now(reply.getBody()).get("progress").asDouble()).isEqualTo(1);
    }

    @Test
    void aRefusalKeepsItsCodeAndABugKeepsItsMessageToItself() {
        var refused = ended(submit("b", context -> {
            throw Refusal.conflict("disk-in-use", "It is mounted.").with("disk", "sdb");
        }));
        assertThat(refused.get("state").asString()).isEqualTo("failed");
        assertThat(refused.at("/error/code").asString()).isEqualTo("disk-in-use");
        assertThat(refused.at("/error/disk").asString()).isEqualTo("sdb");

        var broken = ended(submit("b", context -> {
            throw new IllegalStateException("thrown by a test");
        }));
        assertThat(broken.at("/error/code").asString()).isEqualTo("internal-error");
        assertThat(broken.toString()).doesNotContain("thrown by a test");
    }

    @Test
    void oneSubjectsJobsTakeTurnsWhileOthersPass() {
        var gate = new CountDownLatch(1);
        var order = new CopyOnWriteArrayList<String>();
        submit("slow", context -> {
            gate.await();
            return order.add("first");
        });
        var dropped = submit("slow", context -> order.add("dropped"));
        var last = submit("slow", context -> order.add("last"));
        assertThat(box.post("/jobs/" + dropped.id() + "/cancellation")
                        .ok()
                        .get("state")
                        .asString())
                .isEqualTo("cancelled");
        ended(submit("other", context -> order.add("other")));
        assertThat(now(last).get("state").asString()).isEqualTo("queued");
        gate.countDown();
        ended(last);
        assertThat(order).containsExactly("other", "first", "last");
        assertThat(box.post("/jobs/" + last.id() + "/cancellation").code()).isEqualTo("job-ended");
    }

    @Test
    void aRunningJobShowsProgressAndCanBeCancelled() {
        var job = runUntilCancelled("c");
        assertThat(now(job).get("progress").asDouble()).isEqualTo(0.25);
        box.post("/jobs/" + job.id() + "/cancellation").ok();
        assertThat(ended(job).get("state").asString()).isEqualTo("cancelled");
        assertThat(box.get("/jobs/" + UUID.randomUUID()).code()).isEqualTo("not-found");
    }

    @Test
    void jobsThatAStopOrAKillCutOffComeBackFailed() {
        var done = submit("d", context -> "kept");
        var running = runUntilCancelled("d");
        var queued = submit("d", context -> "never");
        box.bean(Jobs.class).stop();
        // A row with no thread behind it is what a kill leaves.
        var orphan = box.bean(JobHistory.class).queued("test", "d");
        box.restart();
        assertThat(now(done).get("result").asString()).isEqualTo("kept");
        assertThat(List.of(running, queued, orphan)).allSatisfy(job -> {
            assertThat(now(job).get("state").asString()).isEqualTo("failed");
            assertThat(now(job).at("/error/code").asString()).isEqualTo("interrupted");
        });
    }

    @Test
    void largeResultsPushOlderJobsOut() {
        var older = submit("g", context -> "x".repeat(JobHistory.MAX_CHARS / 2));
        var newer = submit("g", context -> "x".repeat(JobHistory.MAX_CHARS / 2));
        assertThat(ended(newer).get("state").asString()).isEqualTo("succeeded");
        assertThat(box.get("/jobs/" + older.id()).status()).isEqualTo(404);
    }

    @Test
    void theQueueAndTheHistoryAreBoundedAndTheListPages() {
        var forgotten = submit("e", context -> null);
        ended(forgotten);
        var blocker = runUntilCancelled("e");
        var newestFirst = new ArrayList<>(List.of(blocker.id().toString()));
        var last = blocker;
        while (newestFirst.size() < Jobs.MAX_UNENDED) {
            last = submit("e", context -> null);
            newestFirst.add(0, last.id().toString());
        }
        assertThatExceptionOfType(Refusal.class)
                .isThrownBy(() -> submit("f", context -> null))
                .matches(refusal -> refusal.code().equals("too-many-jobs"));
        box.post("/jobs/" + blocker.id() + "/cancellation").ok();
        ended(last);

        var listed = new ArrayList<String>();
        for (var page = "/jobs?limit=250"; page != null; ) {
            var reply = box.get(page);
            assertThat(reply.ok()).hasSize(250);
            reply.ok().forEach(job -> listed.add(job.get("id").asString()));
            page = reply.headers()
                    .firstValue("Link")
                    .map(link -> link.replaceAll("</api/v1(.*)>; rel=\"next\"", "$1"))
                    .orElse(null);
        }
        assertThat(listed).isEqualTo(newestFirst);
        assertThat(box.get("/jobs/" + forgotten.id()).status()).isEqualTo(404);
    }
}
