// SPDX-License-Identifier: MIT
// What the user has picked in the timeline: a pause, a slow operation, or a sample with its chain of
// wakers. The chain only illustrates the sample's cause, which report/why has judged.
import { causeOfCode, isBehind } from "./lanes.js";

/** @import { Lane, Lanes } from "./lanes.js" */
/** @import { Operation } from "./model.js" */
/** @import { Span } from "./state.js" */

export const MAX_LINKS = 32;

/**
 * A thread of a chain. `sample` is what it mostly did while the previous link waited, or -1 if it
 * only woke that link. `span` is the time that is outlined in its row.
 * @typedef {{lane: Lane, sample: number, span: Span}} Link
 */
/**
 * @typedef {object} Picked
 * @property {Span} span
 * @property {Link[]} links
 * @property {Lane[]} lanes the threads that it concerns
 * @property {number} [pause] a sample
 * @property {Operation} [operation]
 */

/**
 * @param {Operation} operation
 * @returns {Span}
 */
export function spanOfOperation({ start, ms }) {
	return [Math.round(start / 1e3), Math.round(start / 1e3 + ms * 1e3)];
}

/**
 * The sample that best shows what a thread did in a time, or -1. Work on a CPU counts as one, and is
 * shown by its heaviest stack. Samples with the given cause go before any others.
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @param {Span} span
 * @param {string} cause
 */
function findActivity(lanes, lane, span, cause) {
	const { totals } = lanes.model.data;
	/** @type {Map<string, {sample: number, longest: number, time: number, kind: string}>} */
	const parts = new Map();
	/** @type {Map<string, number>} */
	const kinds = new Map();

	lanes.forEachIn(lane, span, (sample, overlap) => {
		const code = lanes.codes[sample], stack = totals.stack[lanes.timeline.total[sample]];
		const key = `${code} ${stack}`, kind = lanes.isRunning(sample) ? String(code) : key;
		const part = parts.get(key) ?? { sample, longest: 0, time: 0, kind };
		if (overlap > part.longest)
			Object.assign(part, { sample, longest: overlap });
		part.time += overlap;
		parts.set(key, part);
		kinds.set(kind, (kinds.get(kind) ?? 0) + overlap);
	});
	const merit = (/** @type {number} */ sample) => Number(causeOfCode(lanes.codes[sample]) === cause);
	return [...parts.values()].sort((a, b) => merit(b.sample) - merit(a.sample) ||
		(kinds.get(b.kind) ?? 0) - (kinds.get(a.kind) ?? 0) || b.time - a.time)[0]?.sample ?? -1;
}

/**
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @param {number} sample
 */
function followWakers(lanes, lane, sample) {
	const cause = causeOfCode(lanes.codes[sample]);
	let span = lanes.spanOf(sample);
	/** @type {Link[]} */
	const links = [{ lane, sample, span }];

	while (sample >= 0 && !lanes.isRunning(sample) && links.length < MAX_LINKS) {
		const waker = lanes.wakerOf(lanes.timeline.total[sample]), end = lanes.endOf(sample);
		const goesOn = isBehind(lanes.codes[sample]) || !lanes.timeline.cause[sample];
		// A wait for a CPU names the thread that ended the wait before it.
		if (!waker || links.some((link) => link.lane === waker) || !goesOn && links.length > 1 ||
			["runnable", "throttled"].includes(lanes.attributeOf(sample, "state")))
			break;
		sample = goesOn ? findActivity(lanes, waker, span, cause) : -1;
		const own = sample < 0 ? [end, end] : lanes.isRunning(sample) ? span : lanes.spanOf(sample);
		links.push({ lane: waker, sample, span: [own[0], own[1]] });
		if (Math.max(span[0], own[0]) < Math.min(span[1], own[1]))
			span = [Math.max(span[0], own[0]), Math.min(span[1], own[1])];
	}
	return links;
}

/**
 * @param {Lanes} lanes
 * @param {string} pick as in the State
 * @returns {Picked | null}
 */
export function findPicked(lanes, pick) {
	const [, sort, digits] = /^([so])(\d+)$/.exec(pick) ?? [], index = Number(digits);
	const operation = sort === "o" && lanes.model.operations[index], lane = sort === "s" && lanes.laneOf(index);

	if (operation) {
		const tids = new Set([operation.tid, ...operation.parts?.map((part) => part.waited_for?.tid) ?? []]);
		return { operation, span: spanOfOperation(operation), links: [],
			lanes: [...tids].flatMap((tid) => lanes.all.filter((each) => each.tid === tid)) };
	}
	if (sort === "s" && lanes.pauses.includes(index))
		return { pause: index, span: lanes.spanOf(index), links: [], lanes: [] };
	if (!lane)
		return null;
	const links = followWakers(lanes, lane, index);
	return { span: lanes.spanOf(index), links, lanes: links.map((link) => link.lane) };
}
