// SPDX-License-Identifier: MIT
// Unpacks the profile that ../tables.c has put in the page. The table `totals` sums the samples by
// event, thread, stack and attributes, and `timeline` has single samples with their times. Each
// column is stored as byte planes: plane N has byte N of every number; see ../column.h.

/** @import { Unit } from "./format.js" */

/**
 * @typedef {object} Source a profile that the page was made from
 * @property {string} name
 * @property {string} target
 * @property {string} command
 * @property {string} host
 * @property {string} kernel
 * @property {string} sampler
 * @property {number} started in microseconds since 1970, or 0
 * @property {number} duration in microseconds
 * @property {EventType[]} events the profile's events; in a diff, only those
 *     that are compared
 * @property {string[]} unshared the names of the events that a diff leaves out
 * @property {string} quality a line of statistics about the recording, then a
 *     line for each problem found
 */

/**
 * @typedef {object} EventType
 * @property {string} name
 * @property {Unit} unit
 * @property {boolean} leaks whether the samples are blocks that were never freed
 * @property {number} samples
 * @property {number} weight
 * @property {number} lost the number of samples that were lost
 * @property {number} lostShare the fraction of the weight that was lost
 * @property {number} unmarked the part of the lost weight that has no placeholder row in the table
 *     `totals` (see user/profile/loss.h)
 * @property {boolean} uncounted whether the event's number of samples is unknown, as when it was
 *     imported from a file that has only weights
 */

/** @typedef {Uint8Array | Uint16Array | Int32Array | Float64Array} Numbers */

/** @typedef {{most: number, deflated: boolean[]}} Packing */

/**
 * @template {string} Column
 * @typedef {Record<Column, Numbers> & {count: number}} Table
 */

/**
 * @typedef {object} Data
 * @property {string} generator
 * @property {string} title
 * @property {string} findings the JSON of "kcollect report --view why", or empty
 * @property {string} operations the JSON of "kcollect report --view slow", or empty
 * @property {boolean} byThread
 * @property {Source[]} sources one, or the two sides of a difference
 * @property {EventType[]} events those of the last source
 * @property {number} mainEvent
 * @property {string[]} kinds
 * @property {string[]} suffixes for each kind, its suffix in collapsed text
 * @property {string[]} causes the names that the timeline's column "cause" refers to
 * @property {string[]} strings
 * @property {number} end the time at which the timeline's last sample ends, in
 *     microseconds
 * @property {Table<"name" | "kind" | "file" | "line" | "binary">} frames
 * @property {Table<"parent" | "frame">} stacks
 * @property {Table<"pid" | "tid" | "name" | "pool" | "process">} threads
 * @property {Table<"key" | "text" | "stack" | "rest">} attributes
 * @property {Table<"source" | "event" | "thread" | "stack" | "attributes" | "samples" |
 *     "weight" | "lost" | "counted">} totals
 * @property {Table<"time" | "total" | "weight" | "length" | "padding" | "cause">} timeline
 */

/** @param {string} base64 */
function decodeBase64(base64) {
	// The native decoder is several times as fast, but only recent browsers have it.
	if ("fromBase64" in Uint8Array && Uint8Array.fromBase64 instanceof Function)
		return Uint8Array.fromBase64(base64);
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	return bytes;
}

/**
 * Allocates the narrowest typed array that can hold `most`. Touching fresh memory is much of the
 * cost of opening a large profile.
 * @param {number} count
 * @param {number} most
 * @returns {Numbers}
 */
export function makeNumbers(count, most) {
	return most < 2 ** 8 ? new Uint8Array(count) : most < 2 ** 16 ? new Uint16Array(count)
		: most < 2 ** 31 ? new Int32Array(count) : new Float64Array(count);
}

/**
 * Yields the bytes of a plane, a piece at a time.
 * @param {Element | undefined} plane
 * @param {boolean} isDeflated
 * @returns {AsyncGenerator<Uint8Array>}
 */
async function* readPlane(plane, isDeflated) {
	const pieces = Array.from(plane?.children ?? [], (piece) => decodeBase64(piece.textContent ?? ""));
	if (!isDeflated)
		return yield* pieces;
	const source = new ReadableStream({
		start(controller) {
			pieces.forEach((piece) => controller.enqueue(piece));
			controller.close();
		},
	});
	const reader = source.pipeThrough(new DecompressionStream("deflate")).getReader();
	for (let piece; (piece = (await reader.read()).value);)
		yield piece;
}

/**
 * @param {Uint8Array} target
 * @param {number} at
 * @param {number} stride
 * @param {Uint8Array} bytes
 */
function scatter(target, at, stride, bytes) {
	for (let i = 0; i < bytes.length; i++)
		target[at + i * stride] = bytes[i];
}

/**
 * @param {Float64Array} values its bytes hold 64-bit integers, which are
 *     converted to floats in place
 */
function convertToFloats(values) {
	const halves = new Uint32Array(values.buffer);
	for (let i = 0; i < values.length; i++)
		values[i] = halves[2 * i] + halves[2 * i + 1] * 2 ** 32;
}

/**
 * Decodes a column, by writing each byte plane straight into an array of little-endian numbers.
 * @param {Packing} packing
 * @param {number} count
 * @param {Element[]} planes the planes not yet decoded, starting with this column's, which this
 *     function removes
 */
async function readColumn({ most, deflated }, count, planes) {
	const values = makeNumbers(count, most), width = values.BYTES_PER_ELEMENT;
	const target = new Uint8Array(values.buffer);

	for (const [byte, isDeflated] of deflated.entries()) {
		let done = 0;
		for await (const bytes of readPlane(planes.shift(), isDeflated)) {
			scatter(target, done * width + byte, width, bytes);
			done += bytes.length;
		}
		if (done !== count)
			throw new Error("a column has the wrong length");
	}
	if (values instanceof Float64Array)
		convertToFloats(values);
	return values;
}

/** @param {Numbers} distances */
function findParents(distances) {
	const parents = distances instanceof Int32Array ? distances : new Int32Array(distances);
	for (let stack = 1; stack < parents.length; stack++)
		parents[stack] &&= stack - parents[stack];
	return parents;
}

/** @param {Numbers} steps */
function sumSteps(steps) {
	const sums = new Int32Array(steps.length);
	for (let i = 0, sum = 0; i < steps.length; i++)
		sums[i] = sum += steps[i];
	return sums;
}

/** @param {number} zigzag 0, 1, 2, 3 stand for 0, -1, 1, -2, and so on */
function unzigzag(zigzag) {
	return zigzag & 1 ? (zigzag + 1) / -2 : zigzag / 2;
}

/**
 * Flags the rows of `totals` whose samples are used to compute margins of error. That excludes the
 * placeholder rows for lost samples, and the rows of events whose number of samples is unknown.
 * @param {Data} data
 */
function findCounted({ totals: { lost, source, event }, sources }) {
	return Uint8Array.from(lost, (isLost, total) =>
		Number(!isLost && !sources[source[total]].events[event[total]].uncounted));
}

/**
 * Turns the timeline's differences into times and weights, and adds its samples to `totals`. The
 * page's stored totals leave those samples out, so that they are not stored twice.
 * @param {Data} data
 */
function restoreTimeline({ totals, timeline }) {
	const samples = totals.samples = new Float64Array(totals.samples);
	const weights = totals.weight = new Float64Array(totals.weight);
	const [time, weight] = [timeline.time, timeline.weight].map((column) =>
		column instanceof Float64Array ? column : new Float64Array(column));
	const { count, total, length } = Object.assign(timeline, { time, weight });

	for (let i = 0, end = 0; i < count; i++) {
		time[i] = end + unzigzag(time[i]);
		end = time[i] + length[i];
		if (length[i])
			weight[i] = length[i] * 1000 + unzigzag(weight[i]);
		samples[total[i]]++;
		weights[total[i]] += weight[i];
	}
}

/**
 * @param {string} json
 * @param {Element[]} planes
 * @returns {Promise<Data>}
 */
export async function unpack(json, planes) {
	const data = JSON.parse(json);

	for (const [name, { count, columns }] of Object.entries(data.tables)) {
		data[name] = { count };
		for (const [column, packing] of Object.entries(columns))
			data[name][column] = await readColumn(packing, count, planes);
	}
	delete data.tables;
	data.stacks.parent = findParents(data.stacks.distance);
	data.totals.stack = sumSteps(data.totals.stack);
	data.events = data.sources.at(-1).events;
	data.totals.counted = findCounted(data);
	restoreTimeline(data);
	return data;
}
