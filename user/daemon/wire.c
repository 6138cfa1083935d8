// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds, parses, sends and receives the messages that kcollect's processes
 * exchange on Unix sockets. A message is a struct header and a body, which for
 * most types is a list of fields: a u32 tag, a u32 size, and the value.
 */
#include "daemon/wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/memory.h"

#define MAGIC 0x4c4f434b /* "KCOL" */
#define RECEIVE_STEP BIT(16)

/* The header is the same in every version of the protocol. */
struct header {
	u32 magic;
	u16 version;
	u16 type;
	u32 size;
};

static void add_field(struct kc_message *message, u32 tag, const void *value,
		      u32 size)
{
	kc_buffer_add(&message->body, &tag, sizeof(tag));
	kc_buffer_add(&message->body, &size, sizeof(size));
	kc_buffer_add(&message->body, value, size);
}

void kc_message_add_number(struct kc_message *message, enum kc_tag tag,
			   u64 value)
{
	add_field(message, tag, &value, sizeof(value));
}

void kc_message_add_text(struct kc_message *message, enum kc_tag tag,
			 const char *text)
{
	add_field(message, tag, text, strlen(text) + 1);
}

void kc_message_add_problem(struct kc_message *message, enum kc_tag tag,
			    const struct kc_error *error)
{
	char *text __autofree =
		kc_asprintf("%s; %s", error->cause, error->remedy);

	if (error->cause[0])
		kc_message_add_text(message, tag, text);
}

u32 kc_field_next(struct kc_reader *fields, struct kc_reader *value)
{
	u32 tag = kc_read_u32(fields);
	u32 size = kc_read_u32(fields);

	*value = kc_reader_over(kc_read_bytes(fields, size), size);
	return fields->failed ? 0 : tag;
}

static struct kc_reader find_field(const struct kc_message *message,
				   enum kc_tag wanted)
{
	struct kc_reader fields =
		kc_reader_over(message->body.bytes, message->body.size);
	struct kc_reader value;
	u32 tag;

	while ((tag = kc_field_next(&fields, &value)))
		if (tag == wanted)
			return value;
	return (struct kc_reader){};
}

bool kc_message_has(const struct kc_message *message, enum kc_tag tag)
{
	return find_field(message, tag).left;
}

u64 kc_message_number(const struct kc_message *message, enum kc_tag tag)
{
	struct kc_reader value = find_field(message, tag);

	return kc_read_u64(&value);
}

const char *kc_message_text(const struct kc_message *message, enum kc_tag tag)
{
	struct kc_reader value = find_field(message, tag);

	return value.left && !value.next[value.left - 1] ?
		       (const char *)value.next :
		       "";
}

/*
 * Handles a failed send() or recv(), whose errno must be intact. If the failure
 * is temporary, it waits a while for the poll @event and returns 0, for another
 * try. Otherwise, or after @deadline, it returns a negative errno.
 */
static int await(int fd, short event, u64 deadline)
{
	struct pollfd watched = { .fd = fd, .events = event };
	u64 now = kc_now();

	if (errno != EAGAIN && errno != EINTR)
		return errno == ECONNRESET ? -EPIPE : -errno;
	if (now >= deadline)
		return -ETIMEDOUT;
	poll(&watched, 1,
	     min(deadline - now, NSEC_PER_SEC) / NSEC_PER_MSEC + 1);
	return 0;
}

/* Sends all of @bytes if @event is POLLOUT, or fills them if it is POLLIN. */
static int transfer(int fd, short event, void *bytes, size_t size, u64 deadline)
{
	int flags = MSG_DONTWAIT | (event == POLLOUT ? MSG_NOSIGNAL : 0);
	int err = 0;

	for (size_t at = 0; at < size && !err;) {
		u8 *next = (u8 *)bytes + at;
		ssize_t done;

		if (event == POLLOUT)
			done = send(fd, next, size - at, flags);
		else
			done = recv(fd, next, size - at, flags);
		if (done > 0)
			at += done;
		else
			err = done ? await(fd, event, deadline) : -EPIPE;
	}
	return err;
}

int kc_wire_send(int fd, const struct kc_message *message, u64 deadline)
{
	struct header header = { MAGIC, KC_WIRE_VERSION, message->type,
				 message->body.size };

	if (message->body.size > UINT32_MAX)
		return -EMSGSIZE;
	return transfer(fd, POLLOUT, &header, sizeof(header), deadline) ?:
		       transfer(fd, POLLOUT, message->body.bytes,
				message->body.size, deadline);
}

int kc_wire_receive(int fd, struct kc_message *message, size_t limit,
		    u64 deadline)
{
	struct header header = {};
	int err = transfer(fd, POLLIN, &header, sizeof(header), deadline);

	if (err)
		return err;
	if (header.magic != MAGIC)
		return -EBADMSG;
	if (header.version != KC_WIRE_VERSION)
		return -EPROTONOSUPPORT;
	if (header.size > limit)
		return -EMSGSIZE;
	message->type = header.type;
	message->body.size = 0;
	/*
	 * Grow the buffer in steps, so that a header that merely claims a large
	 * size costs no memory.
	 */
	while (!err && message->body.size < header.size) {
		size_t step = min(header.size - message->body.size,
				  (size_t)RECEIVE_STEP);

		err = transfer(fd, POLLIN,
			       kc_buffer_extend(&message->body, step), step,
			       deadline);
	}
	return err;
}

int kc_wire_send_bare(int fd, enum kc_message_type type, u64 deadline)
{
	return kc_wire_send(fd, &(struct kc_message){ .type = type }, deadline);
}

void kc_wire_send_error(int fd, const struct kc_error *error)
{
	KC_MESSAGE(message, KC_MSG_ERROR);

	kc_message_add_text(&message, KC_TAG_CAUSE, error->cause);
	kc_message_add_text(&message, KC_TAG_REMEDY, error->remedy);
	kc_wire_send(fd, &message, 0);
}

static int open_socket(const char *path, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	int fd, err;

	if (strlen(path) >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, path, strlen(path));
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -errno;
	if (listens ? !bind(fd, generic, sizeof(address)) &&
			      !listen(fd, SOMAXCONN) :
		      !connect(fd, generic, sizeof(address)))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

int kc_wire_listen(const char *path)
{
	return open_socket(path, true);
}

int kc_wire_connect(const char *path)
{
	return open_socket(path, false);
}
