// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "netlink.h"

/* Keeps the answer's messages. Returns whether it has ended, and how. */
static bool keep_messages(struct netlink *netlink, const char *from, int size,
			  int *err)
{
	const struct nlmsghdr *message = (const void *)from;

	for (; NLMSG_OK(message, size); message = NLMSG_NEXT(message, size)) {
		if (message->nlmsg_type == NLMSG_ERROR ||
		    message->nlmsg_type == NLMSG_DONE) {
			*err = -*(const int *)NLMSG_DATA(message);
			return true;
		}
		CHECK(netlink->nr_messages < MAX_MESSAGES);
		netlink->messages[netlink->nr_messages++] = message;
	}
	return false;
}

int netlink_request(struct netlink *netlink, int command, int flags,
		    const void *payload, size_t size)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr generic;
		char payload[256];
	} request = {
		.header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN + size),
		.header.nlmsg_type = netlink->family,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags,
		.generic = { .cmd = command, .version = KC_GENL_VERSION },
	};
	ssize_t got;
	int err;

	CHECK(size <= sizeof(request.payload));
	if (size)
		memcpy(request.payload, payload, size);
	CHECK(send(netlink->fd, &request, request.header.nlmsg_len, 0) > 0);

	netlink->nr_messages = 0;
	/* Small reads make the kernel resume a dump again and again. */
	for (char *at = netlink->buffer;; at += NLMSG_ALIGN(got)) {
		CHECK(at + page_size() <=
		      netlink->buffer + sizeof(netlink->buffer));
		got = recv(netlink->fd, at, page_size(), 0);
		CHECK(got > 0);
		if (keep_messages(netlink, at, got, &err))
			return err;
	}
}

int netlink_dump(struct netlink *netlink, int command)
{
	return netlink_request(netlink, command, NLM_F_DUMP, NULL, 0);
}

int netlink_try_stop(struct netlink *netlink, uint64_t session_id)
{
	struct {
		struct nlattr header;
		char id[sizeof(session_id)];
	} payload = { .header = { sizeof(payload), KC_ATTR_SESSION_ID } };

	memcpy(payload.id, &session_id, sizeof(session_id));
	return netlink_request(netlink, KC_CMD_STOP_SESSION, 0, &payload,
			       sizeof(payload));
}

int netlink_stop(struct netlink *netlink, uint64_t session_id)
{
	int err;

	AWAIT((err = netlink_try_stop(netlink, session_id)) != EBUSY);
	return err;
}

void netlink_open(struct netlink *netlink)
{
	struct {
		struct nlattr header;
		char name[GENL_NAMSIZ];
	} payload = { { sizeof(payload), CTRL_ATTR_FAMILY_NAME },
		      KC_GENL_NAME };

	netlink->fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	CHECK(netlink->fd >= 0);
	netlink->family = GENL_ID_CTRL;
	CHECK(!netlink_request(netlink, CTRL_CMD_GETFAMILY, 0, &payload,
			       sizeof(payload)));
	netlink->family = attribute_number(
		message_attribute(netlink->messages[0], CTRL_ATTR_FAMILY_ID, 0),
		sizeof(uint16_t));
}

static const struct nlattr *find_attribute(const char *at, const char *end,
					   int type, int skip)
{
	const struct nlattr *attribute;

	for (; at < end; at += NLA_ALIGN(attribute->nla_len)) {
		attribute = (const void *)at;
		CHECK(attribute->nla_len >= NLA_HDRLEN);
		if ((attribute->nla_type & NLA_TYPE_MASK) == type && !skip--)
			return attribute;
	}
	return NULL;
}

const struct nlattr *message_attribute(const struct nlmsghdr *message, int type,
				       int skip)
{
	const char *start = (const char *)message;

	return find_attribute(start + NLMSG_LENGTH(GENL_HDRLEN),
			      start + message->nlmsg_len, type, skip);
}

const struct nlattr *nested_attribute(const struct nlattr *nest, int type)
{
	const char *data = attribute_data(nest);

	return find_attribute(data, (const char *)nest + nest->nla_len, type,
			      0);
}

const void *attribute_data(const struct nlattr *attribute)
{
	CHECK(attribute);
	return (const char *)attribute + NLA_HDRLEN;
}

uint64_t attribute_number(const struct nlattr *attribute, size_t size)
{
	uint64_t number = 0;

	CHECK(attribute && attribute->nla_len == NLA_HDRLEN + size);
	memcpy(&number, attribute_data(attribute), size);
	return number;
}
