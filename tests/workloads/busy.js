// Compute for so many milliseconds, in functions with known names and lines.
"use strict";

function mix(seed) {
	let hash = seed;
	for (let turn = 0; turn < 100000; turn++) hash = (hash * 31 + turn) | 0;
	return hash;
}

function litter(count) {
	return JSON.stringify(Array.from({length: count}, (unused, id) => ({id}))).length;
}

function work(deadline) {
	let sum = 0;
	while (process.cpuUsage().user < deadline)
		sum += mix(sum) + litter(500);
	return sum;
}

work(1000 * Number(process.argv[2]));
