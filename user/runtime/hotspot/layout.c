// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looks up the fields that layout.h lists in a JVM's VMStructs tables, and
 * supplies the constants that those tables lack.
 */
#include "runtime/hotspot/layout.h"

#include "unwind/prologue/isa.h"

#define KC_JVM_FOR_OPTIONAL KC_JVM_OPTIONAL
#define ROW(id, need, names) { KC_JVM_FOR_##need, names },

static const struct {
	int need;
	const char *names;
} rows[] = { KC_JVM_FIELDS(ROW) };

/*
 * In order: the register with the interpreter's bytecode pointer, a mask of the
 * registers whose stores to the stack are tracked to unwind a half-built frame
 * (see prologue.h), and the offset of the JavaCallWrapper pointer from the call
 * stub's fp. Registers have their DWARF numbers. On x86-64, the mask is rax,
 * rbx, rbp, rsp and r13.
 */
const struct kc_jvm_abi kc_jvm_x86_64 = {
	13, BIT(0) | BIT(3) | BIT(6) | BIT(7) | BIT(13), -6 * 8
};
const struct kc_jvm_abi kc_jvm_arm64 = {
	22, BIT(12) | BIT(13) | BIT(19) | BIT(22) | BIT(29) | BIT(30), -8 * 8
};

/* Each row applies from its JDK release until that of the next row. */
static const struct {
	unsigned int release;
	struct kc_jvm_quirks x86_64, arm64;
} quirks[] = {
	{ 8, { -7, 13, 4, 0, true }, { -7, 13, 4, 0, true } },
	{ 9, { -8, 13, 3, 0, true }, { -9, 13, 3, 0, true } },
	{ 20, { -8, 13, 3, 1, false }, { -9, 19, 3, 1, false } },
};

static const struct kc_jvm_entry *find_any(const struct kc_jvm_tables *tables,
					   const char *names)
{
	const struct kc_jvm_entry *entry = NULL;

	while (*names && !entry) {
		size_t length = strcspn(names, " ");

		entry = kc_jvm_tables_find(tables, names, length);
		names += length + strspn(names + length, " *");
	}
	return entry;
}

static const char *newest_of(const char *names)
{
	const char *mark = strchr(names, '*');

	return mark ? mark + 1 : names;
}

void kc_jvm_layout_choose(struct kc_jvm_layout *layout,
			  const struct kc_jvm_tables *tables)
{
	*layout = (struct kc_jvm_layout){};
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct kc_jvm_entry *entry =
			find_any(tables, rows[i].names);
		int need = rows[i].need;

		if (entry)
			layout->fields[i] = *entry;
		else if (need != KC_JVM_OPTIONAL && !layout->missing[need])
			layout->missing[need] = newest_of(rows[i].names);
	}
}

struct kc_jvm_quirks kc_jvm_quirks_of(unsigned int release,
				      const struct kc_isa *isa)
{
	size_t row = ARRAY_SIZE(quirks) - 1;

	while (row && quirks[row].release > release)
		row--;
	return isa == &kc_isa_arm64 ? quirks[row].arm64 : quirks[row].x86_64;
}
