// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads the binaries of the --pid process as profiling would, and checks that
 * they have symbols.
 */
#include <errno.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "elf/debug.h"
#include "elf/entry.h"

/* This debuginfod server forwards queries to the distributions' servers. */
#define DEBUGINFOD "https://debuginfod.elfutils.org/"

/* Adds @name to a comma-separated list of files that are reported together. */
static void add_file(struct kc_buffer *names, const char *name)
{
	kc_buffer_printf(names, "%s%s", names->size ? ", " : "", name);
}

static bool is_packaged(const struct kc_mapping *mapping)
{
	const char *path = mapping->path;

	return *kc_binary_build_id(mapping->binary) &&
	       !kc_starts_with(path, "/usr/local/") &&
	       (kc_starts_with(path, "/usr/") || kc_starts_with(path, "/lib") ||
		kc_starts_with(path, "/bin/") ||
		kc_starts_with(path, "/sbin/"));
}

/*
 * Whether @mapping is the first mapping of a file. Comparing with the previous
 * one is enough, since a file's mappings are adjacent in @process->mappings.
 */
static bool is_new_file(const struct kc_process *process,
			const struct kc_mapping *mapping)
{
	return mapping->inode && (mapping == process->mappings.items ||
				  mapping[-1].inode != mapping->inode);
}

static void report_unreadable(struct kc_doctor *ctx,
			      const struct kc_mapping *mapping)
{
	/*
	 * With CAP_SYS_ADMIN, kcollect could open the file through
	 * /proc/PID/map_files. That does not help with -EFBIG, which means that
	 * loading the file would exceed a memory limit.
	 */
	bool root_helps = mapping->error != -EFBIG &&
			  !kc_doctor_capable(ctx, CAP_SYS_ADMIN);

	kc_find(ctx, KC_VERDICT_WARNING, "binary-unreadable",
		root_helps ? kc_doctor_with_sudo(ctx) : NULL,
		"stacks will break at %s, which cannot be loaded: %s",
		mapping->path,
		mapping->error == -ESTALE ? "it has been replaced" :
					    strerror(-mapping->error));
}

static void report_stripped(struct kc_doctor *ctx, struct kc_buffer *names,
			    const char *id, const char *option,
			    const char *where)
{
	if (names->size)
		kc_find(ctx, KC_VERDICT_WARNING, id, option,
			"only exported functions have names in %s; %s",
			kc_buffer_text(names), where);
}

static void report_groups(struct kc_doctor *ctx, struct kc_buffer *packaged,
			  struct kc_buffer *own)
{
	const char *run = kc_doctor_text(ctx, "%s --pid %u",
					 kc_doctor_program(ctx), ctx->pid);
	const char *sudo = kc_starts_with(run, "sudo ") ? "sudo " : "";

	report_stripped(
		ctx, packaged, "symbols-downloadable",
		kc_doctor_text(
			ctx, "%sDEBUGINFOD_URLS=" DEBUGINFOD " %s --debuginfod",
			sudo, run + strlen(sudo)),
		"install the packages' debug symbols, or download them");
	report_stripped(
		ctx, own, "symbols-stripped",
		kc_doctor_text(ctx, "%s --debug-dir .", run),
		"run this where the build's debug files or unstripped copies are");
}

void kc_check_symbols(struct kc_doctor *ctx)
{
	KC_BUFFER(packaged);
	KC_BUFFER(own);
	size_t named = 0, before = ctx->findings->count;

	if (!ctx->is_readable)
		return;
	kc_vec_for_each(mapping, &ctx->process.mappings) {
		if (!is_new_file(&ctx->process, mapping))
			continue;
		if (!kc_process_binary(&ctx->process, mapping)) {
			if (mapping->error)
				report_unreadable(ctx, mapping);
		} else if (kc_binary_has_symbols(mapping->binary) ||
			   kc_binary_is_go(mapping->binary)) {
			named++;
		} else {
			add_file(is_packaged(mapping) ? &packaged : &own,
				 kc_base_name(mapping->path));
		}
	}
	report_groups(ctx, &packaged, &own);
	if (ctx->findings->count == before)
		kc_find(ctx, KC_VERDICT_OK, "symbols-present", NULL,
			"each of its binaries has symbols (%zu)", named);
}
