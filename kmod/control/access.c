// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session reads the stack of any process, and the kernel exports no check for
 * access to just one. So it takes capabilities that allow as much already, and
 * takes them in the initial user namespace.
 */
#include <linux/capability.h>
#include <linux/netlink.h>
#include <linux/security.h>
#include <linux/user_namespace.h>

#include "control/access.h"

/* For a capability whose lack is no denial, and so not one to audit. */
static bool kc_has(int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability);
}

int kc_access_check(void)
{
	if (!(kc_has(CAP_PERFMON) && kc_has(CAP_SYS_PTRACE)) &&
	    !capable(CAP_SYS_ADMIN))
		return -EPERM;
	return security_locked_down(LOCKDOWN_PERF) ? -EPERM : 0;
}

/* kptr_restrict is not exported, but shows in how a pointer is printed. */
bool kc_access_sees_kernel(void)
{
	char text[2 * sizeof(void *) + 1];

	snprintf(text, sizeof(text), "%pK", text);
	return kc_has(CAP_SYSLOG) && text[strspn(text, "0 ")];
}

bool kc_access_may_list(const struct sk_buff *request)
{
	return kc_access_may_stop(request) ||
	       (netlink_capable(request, CAP_PERFMON) &&
		netlink_capable(request, CAP_SYS_PTRACE));
}

bool kc_access_may_stop(const struct sk_buff *request)
{
	return netlink_capable(request, CAP_SYS_ADMIN);
}
