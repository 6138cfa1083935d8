// SPDX-License-Identifier: MIT
// Unpacks the profile that html_data.c has put in the page. That file describes the tables.

/** @import { Unit } from "./spell.js" */

/**
 * @typedef {object} Source a profile that the page was made from
 * @property {string} name
 * @property {string} target
 * @property {string} command
 * @property {string} host
 * @property {string} kernel
 * @property {string} sampler
 * @property {number} started in milliseconds since 1970, or 0
 * @property {number} duration in microseconds
 * @property {Unit} unit of its first event to show
 * @property {string} quality a line of figures, then a line for each shortfall
 */

/** @typedef {{name: string, unit: Unit, samples: number, weight: number, lost: number}} EventType */

/** @typedef {Int32Array | Float64Array} Numbers */

/**
 * @template {string} Column
 * @typedef {Record<Column, Numbers> & {count: number}} Table
 */

/**
 * @typedef {object} Data
 * @property {string} generator
 * @property {string} title
 * @property {boolean} byThread
 * @property {Source[]} sources one, or the two sides of a difference
 * @property {EventType[]} events
 * @property {number} mainEvent
 * @property {string[]} kinds
 * @property {string[]} strings
 * @property {Table<"name" | "kind" | "file" | "line" | "binary">} frames
 * @property {Table<"distance" | "frame">} stacks
 * @property {Table<"pid" | "tid" | "name" | "pool" | "process">} threads
 * @property {Table<"key" | "text" | "stack" | "rest">} attributes
 * @property {Table<"source" | "event" | "thread" | "stack" | "attributes" | "samples" |
 *     "weight">} totals
 * @property {Table<"time" | "total" | "weight">} timeline
 */

/** @param {string} base64 */
function decodeBase64(base64) {
	// Where the browser has this, it is several times as fast.
	if ("fromBase64" in Uint8Array && Uint8Array.fromBase64 instanceof Function)
		return Uint8Array.fromBase64(base64);
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	return bytes;
}

/** @param {string} base64 */
async function inflate(base64) {
	const stream = new DecompressionStream("deflate");
	const writer = stream.writable.getWriter();
	const [bytes] = await Promise.all([
		new Response(stream.readable).arrayBuffer(),
		writer.write(decodeBase64(base64)),
		writer.close(),
	]);
	return new Uint8Array(bytes);
}

/**
 * @param {Uint8Array} bytes
 * @param {number} count
 */
function readVarints(bytes, count) {
	/** @type {Numbers} */
	let values = new Int32Array(count);
	for (let i = 0, at = 0; i < count; i++) {
		let value = 0, scale = 1;
		for (; bytes[at] > 127; scale *= 128)
			value += (bytes[at++] - 128) * scale;
		value += bytes[at++] * scale;
		if (value > 0x7fffffff && values instanceof Int32Array)
			values = new Float64Array(values);
		values[i] = value;
	}
	return values;
}

/** @param {Numbers} steps in zigzag form: 0, -1, 1, -2 and so on */
function sumSteps(steps) {
	const sums = new Float64Array(steps.length);
	for (let i = 0, sum = 0; i < steps.length; i++) {
		const size = Math.floor(steps[i] / 2);
		sums[i] = sum += steps[i] > 2 * size ? -size - 1 : size;
	}
	return sums;
}

/**
 * @param {string} json
 * @returns {Promise<Data>}
 */
export async function unpack(json) {
	const data = JSON.parse(json);
	await Promise.all(Object.entries(data.tables).flatMap(([name, { count, columns }]) => {
		data[name] = { count };
		return Object.entries(columns).map(async ([column, base64]) => {
			data[name][column] = readVarints(await inflate(base64), count);
		});
	}));
	delete data.tables;
	data.timeline.time = sumSteps(data.timeline.time);
	return data;
}
