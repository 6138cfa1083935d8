/* SPDX-License-Identifier: GPL-2.0-only */
/* What the toy JITs generate: a function that counts its argument down. */
#ifndef KC_WORKLOADS_TOY_CODE_H
#define KC_WORKLOADS_TOY_CODE_H

#include <stdint.h>
#include <stdio.h>

#ifdef __x86_64__
/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#else
/* stp x29,x30,[sp,-16]!; mov x29,sp; 1: subs x0,x0,1; b.ne 1b; ldp; ret */
static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

static inline void write_map(const char *path, const char *start,
			     const char *name)
{
	FILE *map = fopen(path, "w");

	fprintf(map, "%p %zx %s\n", start, sizeof(code), name);
	fclose(map);
}

#endif
