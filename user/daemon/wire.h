/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The messages that kcollect's processes exchange on Unix stream sockets;
 * broker/README.md describes the protocol. A message has a type, and a body of
 * tagged fields. All that arrives is untrusted. No file descriptor is ever
 * passed or accepted.
 */
#ifndef KC_DAEMON_WIRE_H
#define KC_DAEMON_WIRE_H

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/reader.h"

#define KC_WIRE_VERSION 1
/* The largest size of any message but a profile. */
#define KC_MAX_MESSAGE BIT(20)
#define KC_MAX_REQUEST 1024
#define KC_NEVER UINT64_MAX

/*
 * The values of this enum and of enum kc_tag are sent on the socket, so never
 * change or reuse one.
 */
enum kc_message_type {
	KC_MSG_ASK = 1,
	KC_MSG_STOP = 2,
	KC_MSG_STARTED = 3,
	KC_MSG_PROFILE = 4, /* no fields: the body is a .kcr file */
	KC_MSG_DONE = 5,
	KC_MSG_ERROR = 6,
	KC_MSG_STATUS = 7,
	KC_MSG_DUMP = 8,
};

enum kc_tag {
	KC_TAG_PID = 1,
	KC_TAG_EVENTS = 2,
	KC_TAG_HZ = 3,
	KC_TAG_DURATION_NS = 4,
	KC_TAG_LINES = 5,
	KC_TAG_CAUSE = 6,
	KC_TAG_REMEDY = 7,
	KC_TAG_NO_CHILDREN = 8,

	/*
	 * The rest are used between a background session ("kcollect start") and
	 * the commands status, dump and stop.
	 */
	KC_TAG_WANTS_PROFILE = 32,
	KC_TAG_SAID,
	KC_TAG_FAILED,
	KC_TAG_HAS_OUTPUTS,
	KC_TAG_STATE,
	KC_TAG_TARGET,
	KC_TAG_SOURCE,
	KC_TAG_EVENT_NAMES,
	KC_TAG_ELAPSED_MS,
	KC_TAG_SAMPLES,
	KC_TAG_LOST,
	KC_TAG_CPU_MS,
	KC_TAG_KEPT_MS,
	KC_TAG_KEPT_BYTES,
	KC_TAG_RESTARTS,
	KC_TAG_RENEWALS,
	KC_TAG_FILES,
	KC_TAG_DISK_PROBLEM,
	KC_TAG_PUSHED,
	KC_TAG_PUSH_WAITING,
	KC_TAG_PUSH_DROPPED,
	KC_TAG_PUSH_PROBLEM,
	/* The share of the samples' total weight that was lost, per million. */
	KC_TAG_LOST_PPM,
};

/*
 * A message in memory. kc_wire_send() puts the header in front of @body. A
 * zeroed message is empty.
 */
struct kc_message {
	enum kc_message_type type;
	struct kc_buffer body;
};

static inline void kc_message_free(struct kc_message *message)
{
	kc_buffer_free(&message->body);
}

#define KC_MESSAGE(name, its_type)        \
	struct kc_message name __cleanup( \
		kc_message_free) = { .type = (its_type) }

void kc_message_add_number(struct kc_message *message, enum kc_tag tag,
			   u64 value);
void kc_message_add_text(struct kc_message *message, enum kc_tag tag,
			 const char *text);
/* Adds @error as the text "CAUSE; REMEDY", unless its cause is empty. */
void kc_message_add_problem(struct kc_message *message, enum kc_tag tag,
			    const struct kc_error *error);

/*
 * Consumes the next field from @fields, a reader over a message's body, and
 * points @value at the field's value. Returns its tag, or 0 at the end and for
 * a malformed field.
 */
u32 kc_field_next(struct kc_reader *fields, struct kc_reader *value);
bool kc_message_has(const struct kc_message *message, enum kc_tag tag);
/* A field that is absent or malformed reads as 0, or as an empty string. */
u64 kc_message_number(const struct kc_message *message, enum kc_tag tag);
const char *kc_message_text(const struct kc_message *message, enum kc_tag tag);

/*
 * @deadline is on the clock of kc_now(), and covers the entire message. These
 * return -ETIMEDOUT once it has passed, and -EPIPE if the peer has left.
 * Receiving also returns -EBADMSG for another protocol, -EPROTONOSUPPORT for
 * another version, and -EMSGSIZE for a body of over @limit bytes.
 * kc_wire_send_bare() sends a message without a body.
 */
int kc_wire_send(int fd, const struct kc_message *message, u64 deadline);
int kc_wire_receive(int fd, struct kc_message *message, size_t limit,
		    u64 deadline);
int kc_wire_send_bare(int fd, enum kc_message_type type, u64 deadline);
/* Sends @error as a KC_MSG_ERROR, but gives up if the socket would block. */
void kc_wire_send_error(int fd, const struct kc_error *error);

/* Both return a non-blocking socket, or a negative errno. */
int kc_wire_listen(const char *path);
int kc_wire_connect(const char *path);

#endif
