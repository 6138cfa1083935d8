// SPDX-License-Identifier: GPL-2.0-only
/* Parses the text of /proc/kallsyms, and finds the function at an address. */
#include "symbolize/kallsyms.h"

#include "base/sort.h"
#include "base/text.h"
#include "elf/binary.h"

#define CODE_PAGE_BYTES 4096

/*
 * Section boundaries such as __entry_text_start, and ARM's mapping symbols such
 * as $x, share their address with a function. They are skipped, so that the
 * function's name is shown.
 */
static bool is_section_boundary(const char *name)
{
	return name[0] == '$' ||
	       (name[0] == '_' &&
		(!strcmp(name, "_text") || !strcmp(name, "_stext") ||
		 kc_ends_with(name, "_text_start") ||
		 kc_ends_with(name, "_text_end")));
}

/* Parses a line such as "ffffffffc0201000 t name\t[module]". */
static void add_line(struct kc_kallsyms *table, char *line)
{
	struct kc_kernel_symbol symbol = { .address = strtoull(line, &line, 16),
					   .module = "" };
	char type, *name;

	if (!symbol.address || line[0] != ' ' || !line[1] || line[2] != ' ')
		return;
	type = line[1];
	line += 3;
	name = strsep(&line, "\t");
	if (line && *line++ == '[')
		symbol.module = strsep(&line, "]");
	if (!strcmp(name, "_stext"))
		table->base = symbol.address;
	if (is_section_boundary(name))
		return;
	if (strchr("tTwW", type) && strcmp(name, "_etext") != 0 &&
	    strcmp(name, "_einittext") != 0)
		symbol.name = name;
	*kc_vec_add(&table->symbols) = symbol;
}

/*
 * Among symbols at one address, the best name sorts last, since
 * kc_kallsyms_find() takes the last.
 */
static int compare_names(const void *left, const void *right)
{
	const struct kc_kernel_symbol *a = left, *b = right;

	if (!a->name || !b->name)
		return !b->name - !a->name;
	return kc_compare_aliases(b->name, a->name);
}

void kc_kallsyms_load(struct kc_kallsyms *table, struct kc_buffer *text)
{
	char *rest, *line;

	kc_kallsyms_free(table);
	table->text = *text;
	*text = (struct kc_buffer){};
	rest = kc_buffer_text(&table->text);
	while ((line = strsep(&rest, "\n")))
		add_line(table, line);
	kc_vec_sort_by_key(&table->symbols, compare_names);
}

void kc_kallsyms_free(struct kc_kallsyms *table)
{
	kc_buffer_free(&table->text);
	kc_vec_free(&table->symbols);
	table->base = 0;
}

/*
 * Whether the function @symbol extends to @address. kallsyms has no sizes, so a
 * function runs up to @next, the following symbol. But a module's last function
 * may be followed by anything, such as a module that was loaded since, so it is
 * trusted only to the end of its page.
 */
static bool reaches(const struct kc_kernel_symbol *symbol,
		    const struct kc_kernel_symbol *next, u64 address)
{
	if (next && !strcmp(next->module, symbol->module) &&
	    (next->name || !symbol->module[0]))
		return true;
	return address / CODE_PAGE_BYTES == symbol->address / CODE_PAGE_BYTES;
}

const struct kc_kernel_symbol *kc_kallsyms_find(const struct kc_kallsyms *table,
						u64 address)
{
	const struct kc_kernel_symbol *all = table->symbols.items;
	size_t count = table->symbols.count;
	size_t above = kc_count_up_to(all, count, sizeof(*all), address);

	if (!above || !all[above - 1].name ||
	    !reaches(&all[above - 1], above < count ? &all[above] : NULL,
		     address))
		return NULL;
	return &all[above - 1];
}
