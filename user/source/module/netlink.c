// SPDX-License-Identifier: GPL-2.0-only
/*
 * Queries kcollect's kernel module over generic netlink, and stops its
 * sessions. A session is one open descriptor of /dev/kcollect, with the
 * sampling set up on it.
 */
#include "source/module/netlink.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <uapi/kcollect_netlink.h>

#include "source/module/device.h"

/*
 * The most times that the module is asked to stop a session. Each time, the
 * module waits up to a second for the session to stop.
 */
#define STOP_TRIES 30

struct query {
	enum kc_command command;
	int flags;
	u64 session_id;		   /* sent if it is not 0 */
	nl_recvmsg_msg_cb_t parse; /* for each reply, with @status */
	struct kc_module_status *status;
};

/*
 * Reads an integer attribute of any width, so that a later version of the
 * module can widen it. A NULL @attribute reads as 0.
 */
static u64 number(const struct nlattr *attribute)
{
	u64 value = 0;

	nla_memcpy(&value, attribute, sizeof(value));
	return value;
}

static int parse_info(struct nl_msg *message, void *data)
{
	struct nlattr *all[KC_ATTR_MAX + 1] = {};
	struct kc_module_status *status = data;

	genlmsg_parse(nlmsg_hdr(message), 0, all, KC_ATTR_MAX, NULL);
	nla_memcpy(status->release, all[KC_ATTR_RELEASE],
		   sizeof(status->release) - 1);
	status->abi_major = number(all[KC_ATTR_ABI_MAJOR]);
	status->abi_minor = number(all[KC_ATTR_ABI_MINOR]);
	status->features = number(all[KC_ATTR_FEATURES]);
	return NL_OK;
}

/* Fills in @event, which is zeroed. */
static void parse_event(struct kc_event_status *event, struct nlattr *nest)
{
	struct nlattr *all[KC_ATTR_MAX + 1] = {};

	nla_parse_nested(all, KC_ATTR_MAX, nest, NULL);
	nla_memcpy(event->source, all[KC_ATTR_SOURCE],
		   sizeof(event->source) - 1);
	event->period = number(all[KC_ATTR_PERIOD]);
	event->taken = number(all[KC_ATTR_TAKEN]);
	event->lost = number(all[KC_ATTR_LOST]);
	event->stackless = number(all[KC_ATTR_STACKLESS]);
	event->weight = number(all[KC_ATTR_WEIGHT]);
	event->lost_weight = number(all[KC_ATTR_LOST_WEIGHT]);
}

static const char *state_name(enum kc_state state)
{
	if (state == KC_STATE_RUNNING)
		return "running";
	return state == KC_STATE_STOPPED ? "stopped" : "starting";
}

static int parse_session(struct nl_msg *message, void *data)
{
	struct nlattr *all[KC_ATTR_MAX + 1] = {}, *at;
	struct nlmsghdr *header = nlmsg_hdr(message);
	struct kc_module_status *status = data;
	struct kc_session_status *session = kc_vec_add(&status->sessions);
	int left;

	genlmsg_parse(header, 0, all, KC_ATTR_MAX, NULL);
	*session = (struct kc_session_status){
		.id = number(all[KC_ATTR_SESSION_ID]),
		.owner_pid = number(all[KC_ATTR_OWNER_PID]),
		.state = state_name(number(all[KC_ATTR_STATE])),
		.threads = number(all[KC_ATTR_THREADS]),
		.busy_ns = number(all[KC_ATTR_BUSY_NS]),
	};
	/* KC_ATTR_EVENT repeats, and @all has only the last of them. */
	nlmsg_for_each_attr(at, header, GENL_HDRLEN, left)
		if (nla_type(at) == KC_ATTR_EVENT &&
		    session->event_count < KC_MAX_EVENTS)
			parse_event(&session->events[session->event_count++],
				    at);
	return NL_OK;
}

/* Sends @query and parses the replies. Returns a negative NLE_* on failure. */
static int exchange(struct nl_sock *socket, int family, struct query *query)
{
	struct nl_msg *message = nlmsg_alloc();
	int err;

	if (!message ||
	    !genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0,
			 query->flags, query->command, KC_GENL_VERSION))
		kc_out_of_memory();
	if (query->session_id)
		nla_put_u64(message, KC_ATTR_SESSION_ID, query->session_id);
	if (query->parse)
		nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM,
				    query->parse, query->status);
	err = nl_send_auto(socket, message);
	nlmsg_free(message);
	return err < 0 ? err : nl_recvmsgs_default(socket);
}

static void free_socket(struct nl_sock **socket)
{
	nl_socket_free(*socket);
}

static int ask(struct query *query, struct kc_error *error)
{
	struct nl_sock *socket __cleanup(free_socket) = nl_socket_alloc();
	int result;

	if (!socket)
		kc_out_of_memory();
	result = genl_connect(socket) ?:
					genl_ctrl_resolve(socket, KC_GENL_NAME);
	if (result == -NLE_OBJ_NOTFOUND)
		return kc_fail_not_loaded(error);
	if (result >= 0)
		result = exchange(socket, result, query);
	if (result == -NLE_PERM || result == -NLE_NOACCESS)
		return kc_fail(error, -EPERM, "run kcollect as root, with sudo",
			       "no permission to see or stop sessions");
	if (result == -NLE_OBJ_NOTFOUND)
		return kc_fail(error, -ESRCH,
			       "see 'kcollect status' for the ids",
			       "there is no session %llu", query->session_id);
	if (result == -NLE_BUSY)
		return kc_fail(
			error, -EBUSY,
			"it will end by itself; to hasten that, end any process that is stuck with a probed file mapped",
			"session %llu is still stopping", query->session_id);
	if (result < 0)
		return kc_fail(error, -EIO,
			       "check that netlink sockets are allowed here",
			       "cannot reach the module: %s",
			       nl_geterror(result));
	return 0;
}

int kc_netlink_read_info(struct kc_module_status *status,
			 struct kc_error *error)
{
	struct query query = { .command = KC_CMD_GET_INFO,
			       .parse = parse_info,
			       .status = status };

	return ask(&query, error);
}

int kc_netlink_read_sessions(struct kc_module_status *status,
			     struct kc_error *error)
{
	struct query query = { .command = KC_CMD_GET_SESSIONS,
			       .flags = NLM_F_DUMP,
			       .parse = parse_session,
			       .status = status };

	return ask(&query, error);
}

int kc_netlink_stop_session(u64 id, struct kc_error *error)
{
	struct query query = { .command = KC_CMD_STOP_SESSION,
			       .session_id = id };
	int err = ask(&query, error);

	for (int tries = 1; err == -EBUSY && tries < STOP_TRIES; tries++) {
		err = ask(&query, error);
		/*
		 * The session existed in the previous try, so ESRCH means that
		 * its owner has noticed the stop and closed it.
		 */
		if (err == -ESRCH)
			return 0;
	}
	return err;
}
