/* Generated from ffi/src/lib.rs. Do not edit. */

#ifndef HOTBLOCK_H
#define HOTBLOCK_H

#include <stdint.h>

/**
 * The service and the engine must agree on it.
 */
#define HB_ABI_VERSION 2

/**
 * For `hb_loop_open`: use threads even where io_uring works.
 */
#define HB_OPEN_THREADS 1

#define HB_READ 0

#define HB_WRITE 1

/**
 * Covers every write completed before it on that virtual disk.
 */
#define HB_FLUSH 2

/**
 * The range reads as zeros afterwards, or, where that would be slow, stays as it is.
 */
#define HB_DISCARD 3

#define HB_WRITE_ZEROES 4

/**
 * The buffer holds `length_bytes` to compare, then as many to write. No other change comes between the two.
 * On a mismatch the status is 21, nothing is written, and the second half of the buffer gets what the disk holds.
 */
#define HB_COMPARE_AND_WRITE 5

/**
 * The buffer gets two `uint64_t`: the length of the range's first stretch, which may be cut short,
 * and 1 if that is a hole, which takes no space and reads as zeros.
 */
#define HB_MAP 6

/**
 * The change is durable when it completes.
 */
#define HB_FLAG_FUA 1

/**
 * `HB_WRITE_ZEROES` fails with status 7, changing nothing, where it would be slow.
 */
#define HB_FLAG_FAST_ZERO 2

/**
 * Added to a status if an SSD that hangs still has the buffer. It then stays the engine's, and so does the tag, until
 * a second completion, whose status is `HB_RETURNED`. Such a read has failed, and is to be made again with another buffer.
 */
#define HB_KEPT (1 << 30)

#define HB_RETURNED (1 << 29)

/**
 * Added to the result of `hb_loop_turn` when more can be done at once.
 */
#define HB_TURN_AGAIN (1 << 30)

/**
 * One thread's engine.
 */
typedef struct HbLoop HbLoop;

typedef struct HbReplay HbReplay;

/**
 * Offsets and lengths are multiples of 512. A read or a write is at most 32 MiB.
 */
typedef struct HbRequest {
  /**
   * Comes back in the completion.
   */
  uint64_t tag;
  uint64_t offset_bytes;
  uint64_t length_bytes;
  /**
   * For an operation with data; the engine's until the completion. One aligned to 4096 is not copied.
   */
  void *buffer;
  /**
   * The `handle` that `openVirtualDisk` replied with.
   */
  uint32_t virtual_disk;
  uint16_t operation;
  uint16_t flags;
} HbRequest;

typedef struct HbCompletion {
  uint64_t tag;
  /**
   * 0 success, 1 I/O error, 2 invalid, 3 out of range, 4 no space, 5 offline, 7 not supported, 25 read-only;
   * any other is an error too. A command's is always 0: its reply tells.
   */
  uint32_t status;
  /**
   * The length of a command's reply; 0 for a request.
   */
  uint32_t reply_bytes;
} HbCompletion;

typedef struct HbTraceRequest {
  uint64_t offset_bytes;
  uint32_t length_bytes;
  /**
   * `HB_READ` or `HB_WRITE`.
   */
  uint32_t operation;
} HbTraceRequest;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

uint32_t hb_abi_version(void);

/**
 * Opens this thread's loop, or returns NULL. Every later call on it must come from this thread.
 */
struct HbLoop *hb_loop_open(uint32_t flags);

/**
 * Poll this for input, edge-triggered, and call `hb_loop_turn` when it fires. Never read or close it.
 */
int32_t hb_loop_event_fd(const struct HbLoop *event_loop);

/**
 * To be polled like `hb_loop_event_fd`.
 */
int32_t hb_loop_timer_fd(const struct HbLoop *event_loop);

/**
 * Takes all the requests, does what can be done without blocking, and returns how many completions
 * it has stored. With `HB_TURN_AGAIN`, answer those and call again without waiting for a descriptor.
 * The caller bounds the requests in flight.
 *
 * # Safety
 * The arrays are aligned, and hold `count` and `capacity` elements. Each buffer stays valid, and untouched by the
 * caller, until its request's last completion has been returned.
 */
uint32_t hb_loop_turn(const struct HbLoop *event_loop,
                      const struct HbRequest *requests,
                      uint32_t count,
                      struct HbCompletion *completions,
                      uint32_t capacity);

/**
 * Starts a command, given as JSON. Call `hb_loop_turn` next; a completion with this tag ends it.
 *
 * # Safety
 * `json` is not NULL, and holds `json_bytes` bytes.
 */
void hb_loop_control(const struct HbLoop *event_loop,
                     uint64_t tag,
                     const uint8_t *json,
                     uint32_t json_bytes);

/**
 * Returns the length of a completed command's reply. If that fits, it is copied and forgotten.
 *
 * # Safety
 * `into` is not NULL, and has room for `capacity` bytes.
 */
uint32_t hb_loop_take_reply(const struct HbLoop *event_loop,
                            uint64_t tag,
                            uint8_t *into,
                            uint32_t capacity);

/**
 * Closes and flushes what is open, and frees the loop. It gives up on silent disks after 20 seconds;
 * buffers of requests that never completed must then stay valid until the process ends.
 */
void hb_loop_close(struct HbLoop *event_loop);

/**
 * Takes `{"settings": {"ioType": ..., "sizeBytes": ...}, "advise": false}`, with the settings of `setCache`.
 * It never returns NULL: `hb_replay_report` tells of bad settings.
 *
 * # Safety
 * `json` is not NULL, and holds `json_bytes` bytes.
 */
struct HbReplay *hb_replay_open(const uint8_t *json,
                                uint32_t json_bytes);

/**
 * Returns how many requests it took. It stops at one that ends beyond 4 PiB, and takes none after an error.
 *
 * # Safety
 * `requests` holds `count` elements.
 */
uint32_t hb_replay_feed(struct HbReplay *replay,
                        const struct HbTraceRequest *requests,
                        uint32_t count);

/**
 * Returns the length of the figures so far, as JSON in the shape of a command's reply. If that fits, it is copied.
 *
 * # Safety
 * `into` is not NULL, and has room for `capacity` bytes.
 */
uint32_t hb_replay_report(struct HbReplay *replay,
                          uint8_t *into,
                          uint32_t capacity);

void hb_replay_close(struct HbReplay *replay);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HOTBLOCK_H */
