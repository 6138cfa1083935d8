/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Resumes the unwinding of a JVM's stack past code that cannot itself be
 * unwound, but that has preserved its caller's frame pointer: native code
 * without CFI, or code that the JVM has freed. Like the steps in frames.h, the
 * kc_jvm_step_*() functions here push frames, move on to the caller, and return
 * KC_STEP_MORE unless the stack ends there.
 */
#ifndef KC_RUNTIME_HOTSPOT_GAPS_H
#define KC_RUNTIME_HOTSPOT_GAPS_H

#include "runtime/hotspot/walker.h"

/*
 * Whether the unwinding of native code has just skipped a Java frame: a
 * function without a frame record was unwound through the record of its Java
 * caller.
 */
bool kc_jvm_has_skipped(struct kc_jvm_walker *walker);
/*
 * Pushes "[unknown frames]", and then the skipped frame if it can be
 * identified. @native_sp is the sp of the innermost of the native frames.
 */
enum kc_step kc_jvm_step_skipped(struct kc_jvm_walker *walker, u64 native_sp);

/*
 * Whether the code of the current frame is lost: the JVM freed it, or exited,
 * before kcollect could read it.
 */
bool kc_jvm_is_lost(struct kc_jvm_walker *walker);
/*
 * Skips lost code, and unwinds the interpreter frame that fp may still point
 * at.
 */
enum kc_step kc_jvm_step_lost(struct kc_jvm_walker *walker);

#endif
