// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the symbols of the kernel that a perf.data file was recorded on: in
 * /proc/kallsyms if that kernel still runs, or else in the copy that perf has
 * cached. Either may be of another boot, when the kernel as a whole and each
 * module on its own were at other addresses.
 */
#include "pipeline/import/kernel.h"

#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "pipeline/import/cache.h"
#include "process/host.h"

#define MAX_KALLSYMS_BYTES BIT(28)
#define SMALLEST_PAGE_BYTES 4096
/* How many BPF programs that began below an address are tried for it. */
#define MAX_PROGRAMS_TRIED 64

/* The address of the symbol @name in the @text of kallsyms, or 0. */
static u64 address_of(const char *text, const char *name)
{
	char *ending __autofree = kc_asprintf(" %s\n", name);
	const char *at = strstr(text, ending);

	while (at && at > text && at[-1] != '\n')
		at--;
	return at ? strtoull(at, NULL, 16) : 0;
}

/* Whether the running kernel's @module, or the kernel if "", has this id. */
static bool runs_build(const char *module, const char *recorded)
{
	struct kc_host live = {};
	KC_BUFFER(id);

	return kc_host_kernel_build_id(&live, module, &id) &&
	       kc_is_recorded_id(kc_buffer_text(&id), recorded);
}

static bool may_be_running(const struct kc_perf_data *data)
{
	const char *id = kc_perf_data_build_id(data, KC_PERF_KERNEL);
	struct utsname system = {};

	if (id)
		return runs_build("", id);
	uname(&system);
	return !data->release || !strcmp(data->release, system.release);
}

/*
 * A pipe and an unfinished file have no build ids. Their kernel is taken for
 * the running one only if it also begins and ends at the very same addresses.
 */
static bool is_running_kernel(const struct kc_perf_data *data, const char *text)
{
	if (kc_perf_data_build_id(data, KC_PERF_KERNEL))
		return true;
	return address_of(text, data->kernel.name) == data->kernel_anchor &&
	       (address_of(text, "_etext") == data->kernel.end ||
		address_of(text, "_edata") == data->kernel.end);
}

/* Of several copies, one from the same boot is best: it has the modules. */
static void consider(struct kc_recorded_kernel *kernel, struct kc_buffer *text,
		     bool is_running)
{
	const struct kc_perf_data *data = kernel->data;
	u64 anchor = address_of(kc_buffer_text(text), data->kernel.name);
	u64 slide = data->kernel_anchor - anchor;

	if (!anchor ||
	    (kernel->symbols.symbols.count && (slide || !kernel->slide)))
		return;
	kc_kallsyms_load(&kernel->symbols, text);
	kernel->slide = slide;
	kernel->is_running = is_running;
}

static void consider_cached(struct kc_recorded_kernel *kernel, const char *path)
{
	int fd __autoclose = kc_access_own_file(path);
	KC_BUFFER(text);

	if (fd >= 0 && !kc_read_all(fd, MAX_KALLSYMS_BYTES, &text))
		consider(kernel, &text, false);
}

static void find_symbols(struct kc_recorded_kernel *kernel)
{
	const struct kc_perf_data *data = kernel->data;
	const char *id = kc_perf_data_build_id(data, KC_PERF_KERNEL);
	struct kc_paths paths __cleanup(kc_paths_free) = {};
	KC_BUFFER(text);

	if (kernel->was_sought || !data->kernel_anchor)
		return;
	kernel->was_sought = true;
	if (may_be_running(data) &&
	    !kc_read_file("/proc/kallsyms", MAX_KALLSYMS_BYTES, &text) &&
	    is_running_kernel(data, kc_buffer_text(&text)))
		consider(kernel, &text, true);
	if (id && (!kernel->is_running || kernel->slide))
		kc_paths_add_cached(&paths, kernel->options, id, "kallsyms");
	for (size_t i = 0; i < paths.count; i++)
		consider_cached(kernel, paths.items[i]);
}

bool kc_recorded_kernel_runs_here(struct kc_recorded_kernel *kernel)
{
	const char *id = kc_perf_data_build_id(kernel->data, KC_PERF_KERNEL);

	if (id)
		return runs_build("", id);
	find_symbols(kernel);
	return kernel->is_running;
}

/* Gives "nf_nat" for "[nf_nat]", and for "/lib/modules/X/nf-nat.ko.xz". */
static void name_module(char name[KC_MODULE_LEN], const char *path)
{
	const char *base = kc_base_name(path) + (path[0] == '[');

	snprintf(name, KC_MODULE_LEN, "%.*s", (int)strcspn(base, ".]"), base);
	while ((name = strchr(name, '-')))
		*name = '_';
}

const char *kc_recorded_kernel_build_id(const struct kc_recorded_kernel *kernel,
					const char *module)
{
	char name[KC_MODULE_LEN];

	if (!*module)
		return kc_perf_data_build_id(kernel->data, KC_PERF_KERNEL);
	kc_vec_for_each(code, &kernel->data->modules) {
		name_module(name, code->name);
		if (!strcmp(name, module))
			return kc_perf_data_build_id(kernel->data, code->name);
	}
	return NULL;
}

/* The code that was most recently loaded at @address by @time, or NULL. */
static const struct kc_perf_kernel_code *
code_at(const struct kc_perf_kernel_codes *codes, u64 address, u64 time)
{
	size_t above = kc_vec_count_up_to(codes, address);
	const struct kc_perf_kernel_code *best = NULL;

	for (size_t i = above; i && above - i < MAX_PROGRAMS_TRIED; i--) {
		const struct kc_perf_kernel_code *code = &codes->items[i - 1];

		if (address < code->end && code->since <= time &&
		    (!best || code->since > best->since))
			best = code;
	}
	return best;
}

/* Whether the symbols have the module @name just where @code was. */
static bool has_module(const struct kc_recorded_kernel *kernel,
		       const struct kc_perf_kernel_code *code, const char *name)
{
	const char *id = kc_perf_data_build_id(kernel->data, code->name);
	const struct kc_kernel_symbol *all = kernel->symbols.symbols.items;
	size_t first =
		kc_vec_count_up_to(&kernel->symbols.symbols, code->start - 1);

	if (kernel->slide || first == kernel->symbols.symbols.count ||
	    all[first].address - code->start >= SMALLEST_PAGE_BYTES ||
	    strcmp(all[first].module, name) != 0 ||
	    (first && all[first - 1].name &&
	     !strcmp(all[first - 1].module, name)))
		return false;
	return !id || !kernel->is_running || runs_build(name, id);
}

static void take_symbol(const struct kc_kallsyms *table, u64 address,
			struct kc_symbol_spec *spec)
{
	const struct kc_kernel_symbol *found = kc_kallsyms_find(table, address);

	if (!found || strcmp(found->module, spec->module) != 0)
		return;
	snprintf(spec->name, sizeof(spec->name), "%s", found->name);
	spec->offset = address - found->address;
	if (found + 1 < table->symbols.items + table->symbols.count)
		spec->size = found[1].address - found->address;
}

void kc_recorded_kernel_symbol(struct kc_recorded_kernel *kernel, u64 time,
			       struct kc_symbol_spec *spec)
{
	const struct kc_perf_data *data = kernel->data;
	const struct kc_perf_kernel_code *code =
		code_at(&data->programs, spec->address, time);

	if (code) {
		snprintf(spec->name, sizeof(spec->name), "%s", code->name);
		spec->offset = spec->address - code->start;
		return;
	}
	find_symbols(kernel);
	code = code_at(&data->modules, spec->address, time);
	/* An absolute address would give away the KASLR offset. */
	spec->offset = spec->address - (code ?: &data->kernel)->start;
	if (code)
		name_module(spec->module, code->name);
	if (!code || has_module(kernel, code, spec->module))
		take_symbol(&kernel->symbols, spec->address - kernel->slide,
			    spec);
	else
		kernel->lacks_module = true;
}
