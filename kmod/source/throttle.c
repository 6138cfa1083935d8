// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures what sampling costs each CPU, and derives from that the minimum
 * interval between two samples of an event.
 */
#include <linux/kernel.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/time64.h>

#include "source/throttle.h"

#define KC_WINDOW_NS (10 * NSEC_PER_MSEC)
#define KC_MIN_INTERVAL_NS (50 * NSEC_PER_USEC)
#define KC_MAX_INTERVAL_NS NSEC_PER_SEC

/*
 * The assumed cost of an interrupt's entry and exit, which a handler cannot
 * time.
 */
#define KC_INTERRUPT_NS NSEC_PER_USEC

/*
 * When a sampling handler runs late, sampling may be all that the CPU is doing.
 * So the gap since the previous handler is counted as a cost too, up to this
 * limit. A longer gap is not caused by sampling, but by something like a paused
 * VM.
 */
#define KC_LONGEST_GAP_NS (500 * NSEC_PER_USEC)

static unsigned int max_cpu_percent = 25;
module_param(max_cpu_percent, uint, 0644);
MODULE_PARM_DESC(max_cpu_percent,
		 "Share of a CPU above which sampling slows itself (1 to 50)");

/*
 * One CPU's throttle. The cost of sampling is summed in @spent over a window of
 * at least KC_WINDOW_NS, and @min_interval is adjusted when the window ends. An
 * NMI may interrupt an update, which skews only that window's measurement.
 */
struct kc_throttle {
	u64 min_interval;
	u64 window_start;
	u64 spent;
	u64 last_end;
};

static DEFINE_PER_CPU(struct kc_throttle, kc_throttle);

unsigned int kc_throttle_percent(void)
{
	return clamp(READ_ONCE(max_cpu_percent), 1U, 50U);
}

u64 kc_throttle_interval(void)
{
	return __this_cpu_read(kc_throttle.min_interval);
}

/*
 * The cost of sampling is inversely proportional to the minimum interval. So
 * scale the interval by the load, which is @spent out of @elapsed, aiming at
 * three quarters of max_cpu_percent. A window holds too few samples to trust a
 * large step: the interval rises fourfold at most, and falls by half at most
 * for each window that has passed.
 */
static u64 kc_next_interval(u64 min_interval, u64 spent, u64 elapsed)
{
	u64 allowed = elapsed / 100 * kc_throttle_percent();
	u64 aim = allowed - allowed / 4;

	if (spent > allowed) {
		min_interval = max_t(u64, min_interval, KC_MIN_INTERVAL_NS);
		min_interval =
			min_interval * min(16 * spent / aim, 4 * 16ULL) / 16;
		return min_t(u64, min_interval, KC_MAX_INTERVAL_NS);
	}
	if (spent > allowed / 2)
		return min_interval;

	min_interval =
		max(min_interval * (16 * spent / aim) / 16,
		    min_interval >> min_t(u64, elapsed / KC_WINDOW_NS, 63));
	return min_interval < KC_MIN_INTERVAL_NS ? 0 : min_interval;
}

void kc_throttle_charge(u64 start, u64 end, bool overdue)
{
	struct kc_throttle *throttle = this_cpu_ptr(&kc_throttle);
	s64 elapsed = end - throttle->window_start;

	throttle->spent += max_t(s64, end - start, 0) + KC_INTERRUPT_NS;
	if (overdue)
		throttle->spent += clamp_t(s64, start - throttle->last_end, 0,
					   KC_LONGEST_GAP_NS);
	throttle->last_end = end;
	if (elapsed < KC_WINDOW_NS)
		return;

	throttle->min_interval = kc_next_interval(throttle->min_interval,
						  throttle->spent, elapsed);
	throttle->window_start = end;
	throttle->spent = 0;
}
