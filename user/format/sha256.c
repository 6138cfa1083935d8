// SPDX-License-Identifier: GPL-2.0-only
/* As FIPS 180-4 defines it, and with its names. */
#include "format/sha256.h"

#include <endian.h>
#include <string.h>

#define BLOCK_SIZE 64
#define ROUNDS 64
#define WORDS 8

static const u32 round_constants[ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1,
	0x923f82a4, 0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3,
	0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
	0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
	0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
	0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
	0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208,
	0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static u32 rotate(u32 word, unsigned int bits)
{
	return word >> bits | word << (32 - bits);
}

static void schedule(const u8 *block, u32 w[ROUNDS])
{
	memcpy(w, block, BLOCK_SIZE);
	for (int t = 0; t < 16; t++)
		w[t] = be32toh(w[t]);
	for (int t = 16; t < ROUNDS; t++) {
		u32 x = w[t - 15], y = w[t - 2];

		w[t] = w[t - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ x >> 3) +
		       w[t - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ y >> 10);
	}
}

static void add_block(u32 hash[WORDS], const u8 *block)
{
	u32 w[ROUNDS], v[WORDS];

	schedule(block, w);
	memcpy(v, hash, sizeof(v));
	for (int t = 0; t < ROUNDS; t++) {
		u32 a = v[0], e = v[4];
		u32 t1 = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
			 ((e & v[5]) ^ (~e & v[6])) + round_constants[t] + w[t];
		u32 t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
			 ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));

		memmove(v + 1, v, sizeof(v) - sizeof(v[0]));
		v[4] += t1;
		v[0] = t1 + t2;
	}
	for (int i = 0; i < WORDS; i++)
		hash[i] += v[i];
}

void kc_sha256(const u8 *bytes, size_t size, u8 digest[KC_SHA256_SIZE])
{
	u32 hash[WORDS] = {
		0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
		0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
	};
	u64 bits = htobe64((u64)size * 8);
	u8 tail[2 * BLOCK_SIZE] = {};
	size_t tail_size;

	for (; size >= BLOCK_SIZE; bytes += BLOCK_SIZE, size -= BLOCK_SIZE)
		add_block(hash, bytes);
	memcpy(tail, bytes, size);
	tail[size] = 0x80;
	tail_size = ALIGN(size + 1 + sizeof(bits), BLOCK_SIZE);
	memcpy(tail + tail_size - sizeof(bits), &bits, sizeof(bits));
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(hash, tail + at);
	for (int i = 0; i < WORDS; i++)
		hash[i] = htobe32(hash[i]);
	memcpy(digest, hash, KC_SHA256_SIZE);
}
