// SPDX-License-Identifier: GPL-2.0-only
// As rounds.c: for each line of input, do so many rounds of work, deep in a stack.
"use strict";

const DEPTH = 48; // below the frames of Node itself

function work(state) {
	for (let turn = 0; turn < 50000; turn++) {
		state ^= state << 13;
		state ^= state >>> 17;
		state ^= state << 5;
	}
	return state & 0xffff;
}

function descend(depth, state) {
	return (depth > 1 ? descend(depth - 1, state) : work(state)) + depth;
}

function rounds(count) {
	let sum = 0;
	for (let left = count; left > 0; left--) sum ^= descend(DEPTH, left);
	return sum;
}

require("readline").createInterface({input: process.stdin}).on("line", (line) => {
	const start = process.hrtime.bigint();
	globalThis.sink = rounds(Number(line));
	console.log(`took ${process.hrtime.bigint() - start}`);
});
console.log("ready");
