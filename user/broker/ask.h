/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The request for a profile that "kcollect ask" sends to the root service,
 * "kcollect serve", with the functions for both ends. A request holds only
 * numbers, so the service parses no text from its callers.
 */
#ifndef KC_BROKER_ASK_H
#define KC_BROKER_ASK_H

#include "daemon/client.h"

#define KC_SERVICE_SOCKET "/run/kcollect/socket"

/*
 * The events that a caller may ask for: bit N of kc_ask.events selects
 * kc_ask_events[N]. Performance counters and system call statistics are not
 * offered, since their results would reveal what other processes have done.
 */
#define KC_ASK_EVENTS 4
extern const char *const kc_ask_events[KC_ASK_EVENTS];

struct kc_ask {
	u64 pid;
	u64 events;	 /* a mask of kc_ask_events; 0 means "cpu" */
	u64 hz;		 /* 0 for the default */
	u64 duration_ns; /* 0 for the longest allowed */
	u64 lines;	 /* 1 to add source lines to frames, or 0 */
	u64 no_children; /* 1 to leave out child processes, or 0 */
};

struct kc_ask_limits {
	u64 hz, duration_ns;
};

void kc_ask_pack(const struct kc_ask *ask, struct kc_message *message);
/*
 * Reads a request from @fd, checks it against @limits, and fills in the
 * defaults.
 */
int kc_ask_receive(struct kc_ask *ask, int fd,
		   const struct kc_ask_limits *limits, u64 deadline,
		   struct kc_error *error);
/*
 * Sends @ask to the service at @socket, and receives the result into
 * @client->profile.
 */
int kc_ask_service(const struct kc_ask *ask, const char *socket,
		   struct kc_client *client, struct kc_error *error);

#endif
