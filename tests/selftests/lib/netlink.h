/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of the module's netlink family, down to the bytes. */
#ifndef SELFTEST_NETLINK_H
#define SELFTEST_NETLINK_H

#include <linux/genetlink.h>
#include <uapi/kcollect_netlink.h>

#include "system.h"

#define MAX_MESSAGES 64

struct netlink {
	int fd;
	uint16_t family;
	/* The answer to the last request. */
	const struct nlmsghdr *messages[MAX_MESSAGES];
	size_t nr_messages;
	_Alignas(8) char buffer[256 * KIB];
};

void netlink_open(struct netlink *netlink);

/* These return 0 or an errno. @payload is a run of attributes. */
int netlink_request(struct netlink *netlink, int command, int flags,
		    const void *payload, size_t size);
int netlink_dump(struct netlink *netlink, int command);
int netlink_try_stop(struct netlink *netlink, uint64_t session_id);
/* Asks again for as long as the stop goes on. */
int netlink_stop(struct netlink *netlink, uint64_t session_id);

/* The attribute of a type that comes after @skip others of it, or NULL. */
const struct nlattr *message_attribute(const struct nlmsghdr *message, int type,
				       int skip);
const struct nlattr *nested_attribute(const struct nlattr *nest, int type);

/* These end the test if the attribute is missing, or of another size. */
uint64_t attribute_number(const struct nlattr *attribute, size_t size);
const void *attribute_data(const struct nlattr *attribute);

#endif
