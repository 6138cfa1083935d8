/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The host-wide view of the kcollect module, over generic netlink. A session is
 * one open descriptor of /dev/kcollect. kcollect.h describes sessions, their
 * sources and events, and the structs that are named here.
 *
 * The family KC_GENL_NAME exists in every network namespace while the module is
 * loaded. All commands share one set of attributes, whose numbers are never
 * reused. Readers skip the attributes that they do not know. The module refuses
 * a request that has an unknown attribute, with EINVAL. Capabilities are
 * checked in the initial user namespace.
 *
 * KC_CMD_GET_INFO requires no capability, and is answered with:
 *
 *	KC_ATTR_RELEASE		string, such as "1.2.0"
 *	KC_ATTR_ABI_MAJOR	u16
 *	KC_ATTR_ABI_MINOR	u16
 *	KC_ATTR_FEATURES	u32, KC_FEATURE_*
 *	KC_ATTR_INFO		struct kc_info, for its limits; session_id is 0
 *
 * KC_CMD_GET_SOURCES, a dump, requires no capability. It has one message for
 * each source:
 *
 *	KC_ATTR_SOURCE		string, the name for struct kc_event_spec
 *	KC_ATTR_UNIT		u32, enum kc_unit: the unit of the source's
 *				periods and weights
 *	KC_ATTR_PERIOD		u64, a sensible default
 *
 * KC_CMD_GET_SESSIONS, a dump, requires the same capabilities as opening
 * /dev/kcollect, or fails with EPERM. It has one message for each session,
 * oldest first:
 *
 *	KC_ATTR_SESSION_ID	u64, as in struct kc_info
 *	KC_ATTR_OWNER_PID	u32, the opener's pid in the reader's pid
 *				namespace, or 0 if it has none there
 *	KC_ATTR_STATE		u32, enum kc_state
 *	KC_ATTR_FLAGS		u32, KC_STATS_*
 *	KC_ATTR_RING_BYTES	u32, for each CPU
 *	KC_ATTR_TARGETS		u32, how many KC_IOC_ADD_TARGET has added
 *	KC_ATTR_THREADS		u32, how many are in the session's thread table
 *	KC_ATTR_BUSY_NS		u64, as in struct kc_stats
 *	KC_ATTR_EVENT		nested, for each event in the order of ids:
 *		KC_ATTR_SOURCE		string
 *		KC_ATTR_PERIOD		u64
 *		KC_ATTR_TAKEN		u64, as in struct kc_event_stats
 *		KC_ATTR_DELIVERED	u64
 *		KC_ATTR_LOST		u64
 *		KC_ATTR_THROTTLED	u64
 *		KC_ATTR_STACKLESS	u64, delivered with KC_SAMPLE_STACKLESS
 *		KC_ATTR_WEIGHT		u64, of all samples taken
 *		KC_ATTR_LOST_WEIGHT	u64, of the lost and stackless samples
 *
 * The counters of a running session are read one after another, so they can
 * disagree with each other by the samples that were taken meanwhile.
 *
 * KC_CMD_STOP_SESSION requires CAP_SYS_ADMIN, or fails with EPERM. It carries
 * KC_ATTR_SESSION_ID, and fails with ESRCH if there is no such session. Once it
 * is acknowledged, the session has stopped as by KC_IOC_STOP, whatever state it
 * was in. The program that opened the session gets POLLHUP and
 * KC_STATS_FORCED_STOP, and can still read the rings. EBUSY means that the stop
 * did not finish within a second, and is still in progress: repeat the request
 * until it is acknowledged or the session is gone.
 */
#ifndef _UAPI_KCOLLECT_NETLINK_H
#define _UAPI_KCOLLECT_NETLINK_H

#define KC_GENL_NAME "kcollect"
#define KC_GENL_VERSION 1

enum kc_command {
	KC_CMD_GET_INFO = 1,
	KC_CMD_GET_SOURCES = 2,
	KC_CMD_GET_SESSIONS = 3,
	KC_CMD_STOP_SESSION = 4,
};

enum kc_attribute {
	KC_ATTR_SESSION_ID = 1,
	KC_ATTR_PAD = 2,
	KC_ATTR_RELEASE = 3,
	KC_ATTR_ABI_MAJOR = 4,
	KC_ATTR_ABI_MINOR = 5,
	KC_ATTR_FEATURES = 6,
	KC_ATTR_INFO = 7,
	KC_ATTR_SOURCE = 8,
	KC_ATTR_UNIT = 9,
	KC_ATTR_PERIOD = 10,
	KC_ATTR_OWNER_PID = 11,
	KC_ATTR_STATE = 12,
	KC_ATTR_FLAGS = 13,
	KC_ATTR_RING_BYTES = 14,
	KC_ATTR_TARGETS = 15,
	KC_ATTR_THREADS = 16,
	KC_ATTR_BUSY_NS = 17,
	KC_ATTR_EVENT = 18,
	KC_ATTR_TAKEN = 19,
	KC_ATTR_DELIVERED = 20,
	KC_ATTR_LOST = 21,
	KC_ATTR_THROTTLED = 22,
	KC_ATTR_STACKLESS = 23, /* this and the next two: since ABI 1.1 */
	KC_ATTR_WEIGHT = 24,
	KC_ATTR_LOST_WEIGHT = 25,
};

#define KC_ATTR_MAX KC_ATTR_LOST_WEIGHT

enum kc_unit {
	KC_UNIT_NANOSECONDS = 1,
	KC_UNIT_COUNT = 2,
	KC_UNIT_BYTES = 3,
};

enum kc_state {
	KC_STATE_OPEN = 1,
	KC_STATE_CONFIGURED = 2,
	KC_STATE_RUNNING = 3,
	KC_STATE_STOPPED = 4,
};

#endif /* _UAPI_KCOLLECT_NETLINK_H */
