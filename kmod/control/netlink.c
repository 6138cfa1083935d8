// SPDX-License-Identifier: GPL-2.0-only
/*
 * The generic netlink family that lists and stops sessions, which are the open
 * files of /dev/kcollect. uapi/kcollect_netlink.h describes the protocol.
 *
 * No handler takes a session's lock, whose holder can be waiting for a profiled
 * process that is stuck. Handlers run with generic netlink's cb_lock held for
 * reading. A handler that waited would block any module that registers a
 * family, which takes cb_lock for writing. That waiting writer would in turn
 * block every generic netlink request on the host.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <net/genetlink.h>
#include <version.h>

#include "source/sources.h"
#include "session/session.h"
#include "control/access.h"
#include "control/control.h"

#define KC_STOP_TIMEOUT HZ

static int kc_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, KC_ATTR_PAD);
}

static void *kc_dump_begin(struct sk_buff *skb,
			   struct netlink_callback *callback, u8 command)
{
	return genlmsg_put(skb, NETLINK_CB(callback->skb).portid,
			   callback->nlh->nlmsg_seq, &kc_family, NLM_F_MULTI,
			   command);
}

/*
 * Ends the message that @header began, or removes it if it was truncated. In
 * that case @header may be NULL.
 */
static int kc_message_end(struct sk_buff *skb, void *header, bool truncated)
{
	if (truncated) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static bool kc_put_info(struct sk_buff *skb)
{
	struct kc_info info;

	kc_module_info(&info);
	return nla_put_string(skb, KC_ATTR_RELEASE, KC_VERSION) ||
	       nla_put_u16(skb, KC_ATTR_ABI_MAJOR, info.abi_major) ||
	       nla_put_u16(skb, KC_ATTR_ABI_MINOR, info.abi_minor) ||
	       nla_put_u32(skb, KC_ATTR_FEATURES, info.features) ||
	       nla_put(skb, KC_ATTR_INFO, sizeof(info), &info);
}

static int kc_get_info(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *skb = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;

	header = genlmsg_put_reply(skb, info, &kc_family, 0, KC_CMD_GET_INFO);
	if (!header || kc_message_end(skb, header, kc_put_info(skb))) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	return genlmsg_reply(skb, info);
}

static bool kc_put_source(struct sk_buff *skb, const struct kc_source *source)
{
	return nla_put_string(skb, KC_ATTR_SOURCE, source->name) ||
	       nla_put_u32(skb, KC_ATTR_UNIT, source->unit) ||
	       kc_put_u64(skb, KC_ATTR_PERIOD, source->default_period);
}

static int kc_dump_sources(struct sk_buff *skb,
			   struct netlink_callback *callback)
{
	const struct kc_source *source;
	void *header;

	for (; (source = kc_source_at(callback->args[0]));
	     callback->args[0]++) {
		header = kc_dump_begin(skb, callback, KC_CMD_GET_SOURCES);
		if (kc_message_end(skb, header,
				   !header || kc_put_source(skb, source)))
			return skb->len ?: -EMSGSIZE;
	}
	return 0;
}

static bool kc_put_event(struct sk_buff *skb, const struct kc_event *event,
			 const struct kc_totals *totals)
{
	const struct kc_event_stats *stats =
		&totals->stats.events[event->spec.id];
	const struct kc_event_loss *loss = &totals->loss[event->spec.id];
	struct nlattr *nest = nla_nest_start(skb, KC_ATTR_EVENT);

	if (!nest || nla_put_string(skb, KC_ATTR_SOURCE, event->source->name) ||
	    kc_put_u64(skb, KC_ATTR_PERIOD, event->spec.period) ||
	    kc_put_u64(skb, KC_ATTR_TAKEN, stats->taken) ||
	    kc_put_u64(skb, KC_ATTR_DELIVERED, stats->delivered) ||
	    kc_put_u64(skb, KC_ATTR_LOST, stats->lost) ||
	    kc_put_u64(skb, KC_ATTR_THROTTLED, stats->throttled) ||
	    kc_put_u64(skb, KC_ATTR_STACKLESS, loss->stackless) ||
	    kc_put_u64(skb, KC_ATTR_WEIGHT, loss->weight) ||
	    kc_put_u64(skb, KC_ATTR_LOST_WEIGHT,
		       stats->lost_weight + loss->stackless_weight))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool kc_put_session(struct sk_buff *skb, struct kc_session *session,
			   const struct kc_totals *totals)
{
	const struct kc_stats *stats = &totals->stats;
	unsigned int i;

	if (kc_put_u64(skb, KC_ATTR_SESSION_ID, session->id) ||
	    nla_put_u32(skb, KC_ATTR_OWNER_PID, pid_vnr(session->owner)) ||
	    nla_put_u32(skb, KC_ATTR_STATE, READ_ONCE(session->state)) ||
	    nla_put_u32(skb, KC_ATTR_FLAGS, stats->flags) ||
	    nla_put_u32(skb, KC_ATTR_RING_BYTES,
			READ_ONCE(session->config.ring_bytes)) ||
	    nla_put_u32(skb, KC_ATTR_TARGETS, READ_ONCE(session->nr_targets)) ||
	    nla_put_u32(skb, KC_ATTR_THREADS, stats->threads) ||
	    kc_put_u64(skb, KC_ATTR_BUSY_NS, stats->busy_ns))
		return true;

	for (i = 0; i < kc_session_count_events(session); i++) {
		if (kc_put_event(skb, &session->events[i], totals))
			return true;
	}
	return false;
}

static int kc_dump_sessions(struct sk_buff *skb,
			    struct netlink_callback *callback)
{
	long *next_id = &callback->args[0];
	struct kc_session *session;
	struct kc_totals *totals;
	void *header;
	int err = 0;

	if (!kc_access_may_list(callback->skb))
		return -EPERM;
	totals = kmalloc(sizeof(*totals), GFP_KERNEL);
	if (!totals)
		return -ENOMEM;

	while (!err && (session = kc_session_get_from(*next_id))) {
		kc_session_stats(session, totals);
		header = kc_dump_begin(skb, callback, KC_CMD_GET_SESSIONS);
		err = kc_message_end(skb, header,
				     !header || kc_put_session(skb, session,
							       totals));
		if (!err)
			*next_id = session->id + 1;
		kc_session_put(session);
	}
	kfree(totals);
	return err && skb->len ? skb->len : err;
}

/*
 * Checks permission before the dump begins, so that a refusal reaches the
 * caller as an error, and not as the end of a dump.
 */
static int kc_start_sessions(struct netlink_callback *callback)
{
	return kc_access_may_list(callback->skb) ? 0 : -EPERM;
}

static int kc_stop_session(struct sk_buff *request, struct genl_info *info)
{
	struct kc_session *session;
	int err = -ESRCH;
	u64 id;

	if (!kc_access_may_stop(request)) {
		GENL_SET_ERR_MSG(info,
				 "stopping a session takes CAP_SYS_ADMIN");
		return -EPERM;
	}
	if (!info->attrs[KC_ATTR_SESSION_ID]) {
		GENL_SET_ERR_MSG(info, "the session's id is missing");
		return -EINVAL;
	}

	id = nla_get_u64(info->attrs[KC_ATTR_SESSION_ID]);
	session = kc_session_get_from(id);
	if (!session)
		return -ESRCH;
	if (session->id == id)
		err = kc_session_force_stop(session, KC_STOP_TIMEOUT);
	kc_session_put(session);
	return err;
}

static const struct nla_policy kc_policy[KC_ATTR_SESSION_ID + 1] = {
	[KC_ATTR_SESSION_ID] = { .type = NLA_U64 },
};

static const struct genl_ops kc_operations[] = {
	{ .cmd = KC_CMD_GET_INFO, .doit = kc_get_info },
	{ .cmd = KC_CMD_GET_SOURCES, .dumpit = kc_dump_sources },
	{
		.cmd = KC_CMD_GET_SESSIONS,
		.start = kc_start_sessions,
		.dumpit = kc_dump_sessions,
	},
	{ .cmd = KC_CMD_STOP_SESSION, .doit = kc_stop_session },
};

struct genl_family kc_family __ro_after_init = {
	.name = KC_GENL_NAME,
	.version = KC_GENL_VERSION,
	.module = THIS_MODULE,
	.ops = kc_operations,
	.n_ops = ARRAY_SIZE(kc_operations),
	.policy = kc_policy,
	.maxattr = ARRAY_SIZE(kc_policy) - 1,
	.netnsok = true,
	/*
	 * Do without generic netlink's global lock, which KC_CMD_STOP_SESSION
	 * would hold for an RCU grace period.
	 */
	.parallel_ops = true,
};
