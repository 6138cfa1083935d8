// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks whether kcollect can unwind the Java stacks of the --pid process. For
 * HotSpot, it reads the VMStructs tables as profiling would, and does not judge
 * by the version number.
 */
#include "base/text.h"
#include "doctor/checks.h"
#include "runtime/hotspot/virtual_layout.h"

#define SUPPORTED "kcollect understands HotSpot " KC_JVM_RELEASES
#define FIRST_WITH_VIRTUAL_THREADS 21

static struct kc_mapping *find_library(struct kc_doctor *ctx, const char *name)
{
	kc_vec_for_each(mapping, &ctx->process.mappings)
		if (kc_starts_with(kc_base_name(mapping->path), name))
			return mapping;
	return NULL;
}

static void check_extras(struct kc_doctor *ctx, const struct kc_jvm *vm)
{
	static const char *const losses[] = {
		[KC_JVM_FOR_FLAGS] = "thread names may be cut short",
		[KC_JVM_FOR_THREADS] = "thread names are cut short",
		[KC_JVM_FOR_LOCKS] = "locks have no address or class",
	};

	for (size_t need = 0; need < ARRAY_SIZE(losses); need++) {
		const char *name = vm->layout.missing[need];

		if (name)
			kc_find(ctx, KC_VERDICT_WARNING,
				"jvm-partly-understood", NULL,
				"%s, since its tables lack %.*s; " SUPPORTED,
				losses[need], (int)strcspn(name, " "), name);
	}
}

static void check_precision(struct kc_doctor *ctx,
			    const struct kc_jvm_flag *flag)
{
	if (flag->address && !flag->value)
		kc_find(ctx, KC_VERDICT_NOTE, "jvm-coarse",
			kc_doctor_text(ctx, "%s --pid %u --jvm-precise",
				       kc_doctor_program(ctx), ctx->pid),
			"the innermost inlined frames are coarse, since it runs without -XX:+DebugNonSafepoints");
}

static void check_virtual_threads(struct kc_doctor *ctx,
				  const struct kc_jvm_objects *objects)
{
	const char *obstacle = kc_jvm_virtual_obstacle(objects);

	if (kc_jvm_release(objects->vm) >= FIRST_WITH_VIRTUAL_THREADS &&
	    obstacle)
		kc_find(ctx, KC_VERDICT_NOTE, "jvm-virtual-threads", NULL,
			"any virtual threads lack their names, frozen frames and waits, since %s",
			obstacle);
}

static void check_hotspot(struct kc_doctor *ctx, struct kc_mapping *libjvm)
{
	struct kc_jvm vm = { .process = &ctx->process };
	struct kc_jvm_tables tables = {};
	struct kc_jvm_flag flags[KC_FLAG_COUNT];
	struct kc_jvm_objects objects;
	const char *missing;

	kc_jvm_tables_read(&tables, vm.process, libjvm);
	kc_jvm_layout_choose(&vm.layout, &tables);
	kc_jvm_tables_free(&tables);
	missing = vm.layout.missing[KC_JVM_FOR_STACKS];
	if (missing) {
		kc_find(ctx, KC_VERDICT_PROBLEM, "jvm-not-understood", NULL,
			"Java frames need a perf map, since its tables lack %.*s; " SUPPORTED,
			(int)strcspn(missing, " "), missing);
		return;
	}
	kc_find(ctx, KC_VERDICT_OK, "jvm-understood", NULL,
		"it is HotSpot %u, whose stacks can be read as it is",
		kc_jvm_release(&vm));
	check_extras(ctx, &vm);
	kc_jvm_flags_read(&vm, flags);
	check_precision(ctx, &flags[KC_FLAG_DEBUG_NON_SAFEPOINTS]);
	kc_jvm_objects_init(&objects, &vm, libjvm, flags);
	check_virtual_threads(ctx, &objects);
}

static void check_openj9(struct kc_doctor *ctx)
{
	KC_BUFFER(start);

	if (kc_access_perf_map(&ctx->process.access, 0, 1, &start))
		kc_find(ctx, KC_VERDICT_WARNING, "jvm-without-map",
			"export OPENJ9_JAVA_OPTIONS=-Xjit:perfTool",
			"it is OpenJ9, whose methods have names only if it is started with a perf map");
	else
		kc_find(ctx, KC_VERDICT_OK, "jvm-with-map", NULL,
			"it is OpenJ9, and its perf map names its methods");
}

void kc_check_jvm(struct kc_doctor *ctx)
{
	struct kc_mapping *libjvm = find_library(ctx, "libjvm.so");

	if (!ctx->is_readable)
		return;
	if (find_library(ctx, "libj9vm"))
		check_openj9(ctx);
	else if (libjvm)
		check_hotspot(ctx, libjvm);
}
