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

/**
 * @template {string} Column
 * @typedef {Record<Column, Float64Array> & {count: number}} Table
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
async function inflate(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Uint8Array} bytes
 * @param {number} count
 */
function readVarints(bytes, count) {
	const values = new Float64Array(count);
	for (let i = 0, at = 0; i < count; i++) {
		let value = 0, scale = 1;
		for (; bytes[at] > 127; scale *= 128)
			value += (bytes[at++] - 128) * scale;
		values[i] = value + bytes[at++] * scale;
	}
	return values;
}

/** @param {Float64Array} steps the lowest bit of each is its sign */
function sumSteps(steps) {
	for (let i = 0, sum = 0; i < steps.length; i++) {
		const size = Math.floor(steps[i] / 2);
		steps[i] = sum += steps[i] > 2 * size ? -size : size;
	}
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
	sumSteps(data.timeline.time);
	return data;
}
