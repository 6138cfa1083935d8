// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sets and restores a JVM's DebugNonSafepoints flag. Several runs of kcollect
 * may profile the same JVM at once, so they coordinate through two shared
 * locks, KC_SHARE_JVM_FLAG_* in process/share.h: NEEDED is held by all who need
 * the flag set, and CHANGED by all who know that kcollect has set it.
 */
#include "runtime/hotspot/precision.h"

#include <errno.h>

#include "base/note_phrases.h"

#define COARSE "the innermost inlined Java frames and lines are coarse"
#define COARSE_NOW \
	COARSE ", since the JVM runs without " KC_PHRASE_JVM_PRECISION
#define COARSE_BEFORE \
	COARSE " in code compiled before " KC_PHRASE_JVM_PRECISION " was set"
#define REFUSED \
	"--jvm-precise could not set the JVM's " KC_PHRASE_JVM_PRECISION " flag"
#define AT_START \
	"start it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

static int set_flag(const struct kc_runtime_env *env, u64 address, u8 value)
{
	return kc_process_write(env->process, address, &value, sizeof(value));
}

static bool is_flag(const struct kc_runtime_env *env, u64 address, u8 wanted)
{
	u8 value;

	return !kc_process_read(env->process, address, &value, sizeof(value)) &&
	       value == wanted;
}

/*
 * Sets the flag at @address, unless someone other than kcollect has set it.
 * Each thread that processes this JVM's samples, in each run, calls this
 * function, and none waits for another. A run holds CHANGED from before it sets
 * the flag until it has restored the flag. So if the flag is set while nobody
 * holds CHANGED, kcollect did not set the flag, and must leave it alone.
 *
 * CHANGED is checked both before and after the flag is read, since another run
 * may end just after that read, or start just before it.
 */
static void acquire(struct kc_jvm_precision *precision,
		    const struct kc_runtime_env *env, u64 address)
{
	struct kc_share_lock *share = &precision->share;
	bool is_ours;

	kc_share_open(share, env->process);
	is_ours = kc_share_others_hold(share, KC_SHARE_JVM_FLAG_CHANGED);
	kc_share_hold(share, KC_SHARE_JVM_FLAG_NEEDED);
	if (!is_ours && !is_flag(env, address, false) &&
	    !kc_share_others_hold(share, KC_SHARE_JVM_FLAG_CHANGED)) {
		kc_share_close(share);
		return;
	}
	kc_share_hold(share, KC_SHARE_JVM_FLAG_CHANGED);
	if (set_flag(env, address, true)) {
		env->host->note(env->host, REFUSED, AT_START);
		kc_share_close(share);
		return;
	}
	precision->changed = address;
}

static int release(const struct kc_jvm_precision *precision,
		   const struct kc_runtime_env *env)
{
	const struct kc_share_lock *share = &precision->share;
	int err;

	kc_share_release(share, KC_SHARE_JVM_FLAG_NEEDED);
	if (kc_share_others_hold(share, KC_SHARE_JVM_FLAG_NEEDED) ||
	    !is_flag(env, precision->changed, true))
		return 0;
	err = set_flag(env, precision->changed, false);
	/*
	 * If another run has started between the check and the write, set the
	 * flag again for that run.
	 */
	if (!err && kc_share_others_hold(share, KC_SHARE_JVM_FLAG_NEEDED))
		set_flag(env, precision->changed, true);
	return err;
}

/*
 * The flag's @address comes from the JVM's memory, and set_flag() ignores page
 * protections. So check first that @address is that of a boolean variable in
 * libjvm.
 */
static bool is_boolean_of(struct kc_process *process, struct kc_mapping *libjvm,
			  u64 address)
{
	const struct kc_binary *binary = kc_process_binary(process, libjvm);
	u64 bias;
	u8 value;

	return binary &&
	       kc_binary_bias(binary, libjvm->start, libjvm->offset, &bias) &&
	       kc_binary_is_writable(binary, address - bias) &&
	       !kc_process_read(process, address, &value, sizeof(value)) &&
	       value <= 1;
}

void kc_jvm_precision_begin(struct kc_jvm_precision *precision,
			    const struct kc_runtime_env *env,
			    struct kc_mapping *libjvm,
			    const struct kc_jvm_flag *flag)
{
	struct kc_runtime_host *host = env->host;

	if (flag->value && flag->chosen)
		return;
	if (host->jvm_precise &&
	    !is_boolean_of(env->process, libjvm, flag->address))
		host->note(host,
			   REFUSED
			   ", which is not among libjvm's boolean variables",
			   AT_START);
	else if (host->jvm_precise)
		acquire(precision, env, flag->address);
	if (flag->value || precision->changed) {
		precision->caveat = COARSE_BEFORE;
		precision->remedy = "for all of the JVM's code, " AT_START;
	} else {
		precision->caveat = COARSE_NOW;
		precision->remedy = "use --jvm-precise, or " AT_START;
	}
}

void kc_jvm_precision_end(struct kc_jvm_precision *precision,
			  const struct kc_runtime_env *env)
{
	int err;

	if (!precision->changed)
		return;
	err = release(precision, env);
	kc_share_close(&precision->share);
	/* ESRCH and EFAULT mean that the JVM has gone, or is going. */
	if (err && err != -ESRCH && err != -EFAULT)
		env->host->note(env->host,
				"the JVM's " KC_PHRASE_JVM_PRECISION
				" flag could not be restored",
				"it is harmless, and lasts until the JVM ends");
}
