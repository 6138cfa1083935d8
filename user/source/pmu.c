// SPDX-License-Identifier: GPL-2.0-only
/* Parses PMU events, using the formats and the aliases in sysfs. */
#include "source/pmu.h"

#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define SEE_EVENTS \
	"see 'kcollect events', and the PMU's folder 'format' in sysfs"

struct pmu {
	const char *folder;
	const char *name;
	struct kc_counter *counter;
	struct kc_error *error;
};

static char *read_entry(const struct pmu *pmu, const char *kind,
			const char *name, struct kc_buffer *text)
{
	if (kc_read_path(text, BIT(12), "%s/%s/%s/%s", pmu->folder, pmu->name,
			 kind, name) ||
	    !text->size)
		return NULL;
	text->size -= text->bytes[text->size - 1] == '\n';
	return kc_buffer_text(text);
}

/* The field of @counter named "config", "config1" or "config2"; else NULL. */
static u64 *config_named(struct kc_counter *counter, const char *name)
{
	static const char *const names[] = { "config", "config1", "config2" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return &counter->config[i];
	return NULL;
}

/*
 * Stores @value in those bits of @config that @bits lists, as in "0-7,32-35".
 * False if @value does not fit.
 */
static bool deposit(u64 *config, char *bits, u64 value)
{
	do {
		u64 bit = strtoull(bits, &bits, 10);
		u64 last = *bits == '-' ? strtoull(bits + 1, &bits, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*config = (*config & ~BIT(bit)) | (value & 1) << bit;
	} while (*bits++ == ',');
	return !value;
}

/* Applies a term such as "umask=0x4". A bare name, such as "edge", means 1. */
static int set_field(const struct pmu *pmu, char *term)
{
	const char *name = strsep(&term, "=");
	u64 *config = config_named(pmu->counter, name);
	char all_bits[] = "0-63", *bits = all_bits, *end = NULL;
	u64 value = term ? strtoull(term, &end, 0) : 1;
	KC_BUFFER(format);

	if (!config) {
		bits = read_entry(pmu, "format", name, &format);
		config = bits ? config_named(pmu->counter, strsep(&bits, ":")) :
				NULL;
	}
	if (!config || !bits)
		return kc_fail(pmu->error, -EINVAL, SEE_EVENTS,
			       "%s has no event or field '%s'", pmu->name,
			       name);
	if ((term && (end == term || *end)) || !deposit(config, bits, value))
		return kc_fail(pmu->error, -EINVAL, SEE_EVENTS,
			       "'%s' is no value for the field %s", term, name);
	return 0;
}

static int set_terms(const struct pmu *pmu, char *terms)
{
	int err = 0;

	while (terms && !err) {
		char *term = strsep(&terms, ","), *fields;
		KC_BUFFER(alias);

		fields = read_entry(pmu, "events", term, &alias) ?: term;
		while (fields && !err)
			err = set_field(pmu, strsep(&fields, ","));
	}
	return err;
}

static int parse_in(const struct pmu *pmu, char *terms)
{
	KC_BUFFER(type);

	if (!read_entry(pmu, ".", "type", &type))
		return kc_fail(pmu->error, -EINVAL, "see 'kcollect events'",
			       "this machine has no PMU '%s'", pmu->name);
	*pmu->counter = (struct kc_counter){
		.type = strtoul(kc_buffer_text(&type), NULL, 10)
	};
	return set_terms(pmu, terms);
}

/*
 * Only a core PMU can attribute its counts to a task. In sysfs, a core PMU is
 * either named "cpu" or has a "cpus" file, which is empty while all its CPUs
 * are offline.
 */
static bool is_core(const struct pmu *pmu)
{
	KC_BUFFER(cpus);

	return !strcmp(pmu->name, "cpu") ||
	       (read_entry(pmu, ".", "cpus", &cpus) && cpus.size);
}

/* Appends a line with the name of each core PMU, and returns their number. */
static u32 list_cores(const char *folder, struct kc_buffer *out)
{
	char *pattern __autofree = kc_asprintf("%s/*", folder);
	glob_t found __cleanup(globfree) = {};
	u32 count = 0;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct pmu pmu = { .folder = folder,
				   .name = kc_base_name(found.gl_pathv[i]) };

		if (!is_core(&pmu))
			continue;
		kc_buffer_printf(out, "%s\n", pmu.name);
		count++;
	}
	return count;
}

void kc_pmu_list(const char *folder, struct kc_buffer *out)
{
	char *pattern __autofree = kc_asprintf("%s/*/events/*", folder);
	glob_t found __cleanup(globfree) = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *rest = found.gl_pathv[i] + strlen(folder) + 1;
		struct pmu pmu = { .folder = folder,
				   .name = strsep(&rest, "/") };
		const char *name = kc_base_name(rest);

		/* NAME.unit and NAME.scale are attributes, not events. */
		if (!strchr(name, '.') && is_core(&pmu))
			kc_buffer_printf(out, "%s/%s/\n", pmu.name, name);
	}
}

/*
 * Parses @term into one counter for each core PMU. If @is_name, @term is an
 * event's name, and PMUs that lack that event are skipped. Returns -ENOENT if
 * no counter was made.
 */
static int parse_on_cores(const char *folder, const char *term, bool is_name,
			  struct kc_counters *counters, struct kc_error *error)
{
	KC_BUFFER(names);
	u32 cores = list_cores(folder, &names), count = 0;
	char *rest = kc_buffer_text(&names);
	int err = 0;

	for (u32 i = 0; i < cores && count < KC_MAX_COUNTERS && !err; i++) {
		struct pmu pmu = { folder, strsep(&rest, "\n"),
				   &counters->items[count], error };
		char *terms __autofree = kc_strdup(term);
		KC_BUFFER(alias);

		if (is_name && !read_entry(&pmu, "events", term, &alias))
			continue;
		err = parse_in(&pmu, terms);
		counters->last = count++;
	}
	counters->is_partial = count < cores;
	return count ? err : -ENOENT;
}

void kc_pmu_raw(const char *folder, u64 config, struct kc_counters *counters)
{
	char *term __autofree = kc_asprintf("config=%llu", config);
	struct kc_error ignored;

	if (parse_on_cores(folder, term, false, counters, &ignored))
		*counters = (struct kc_counters){
			.items = { { PERF_TYPE_RAW, { config } } },
		};
}

bool kc_pmu_has_ibs(const char *folder)
{
	struct pmu pmu = { .folder = folder, .name = "ibs_op" };
	KC_BUFFER(type);

	return read_entry(&pmu, ".", "type", &type);
}

int kc_pmu_parse(const char *folder, const char *text,
		 struct kc_counters *counters, struct kc_error *error)
{
	struct pmu pmu = { folder, NULL, counters->items, error };
	char *copy __autofree = kc_strdup(text);
	char *rest = copy, *terms;
	KC_BUFFER(cores);

	*counters = (struct kc_counters){};
	pmu.name = strsep(&rest, "/");
	if (!rest && strchr(text, '.'))
		return -ENOENT;
	if (!rest)
		return parse_on_cores(folder, text, true, counters, error);
	terms = strsep(&rest, "/");
	if (!rest || *rest || !*terms)
		return kc_fail(error, -EINVAL,
			       "write PMU/NAME/ or PMU/FIELD=N,.../",
			       "'%s' is no event", text);
	counters->is_partial = is_core(&pmu) && list_cores(folder, &cores) > 1;
	return parse_in(&pmu, terms);
}
