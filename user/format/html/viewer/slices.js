// SPDX-License-Identifier: MIT
// Sums the samples of lanes (lanes.js) in slices of time that are a pixel or two wide. Slices last a
// power of two microseconds and are cached in tiles, so panning sums only what comes into view.
import { IDLE, IDLE_MATCH } from "./lanes.js";

/** @import { Lane, Lanes, Pool } from "./lanes.js" */
/** @import { Search } from "./search.js" */

/**
 * A slice has a number for each code: how many threads were in that state, on average. In place of
 * code 0 it has the number that were on a CPU.
 */
export const CHANNELS = IDLE + 1;
export const ON_CPU = 0;
const TILE_SLICES = 128;
/** About 50 MB. */
const MAX_TILES = 4000;
/** A wait that covers this many slices may have room for a label. */
const LABEL_SLICES = 24;

/** @typedef {{values: Float32Array, wide: number[]}} Tile `wide` has the waits that may be labelled */
/** @typedef {Lane | Pool | Lanes} Subject what a row of the timeline shows */

/**
 * Adds a thread's slices to a tile's. A sample of running or of short waits is an estimate for the
 * time before it, and may overlap an exact wait. So estimates get only what exact waits leave.
 * @param {Float32Array} values
 * @param {Float64Array} own
 */
function addOneThread(values, own) {
	for (let at = 0; at < values.length; at += CHANNELS) {
		let estimated = 0, exact = 0;
		for (let code = 1; code < CHANNELS; code++) {
			estimated += own[2 * at + code];
			exact += own[2 * at + CHANNELS + code];
		}
		const scale = estimated && Math.min(Math.max(1 - exact, 0) / estimated, 1);
		for (let code = 1; code < CHANNELS; code++)
			values[at + code] += own[2 * at + code] * scale + own[2 * at + CHANNELS + code];
	}
}

export class Slices {
	/** @type {Map<Subject, Map<string, Tile>>} */
	#tiles = new Map();
	#tileCount = 0;
	#scratch = new Float32Array();
	/** One lane's part of a tile. Each slice has the numbers for estimates, and then for exact waits. */
	#own = new Float64Array(2 * TILE_SLICES * CHANNELS);

	/**
	 * @param {Lanes} lanes
	 * @param {Search | null} search if given, samples that do not match are shown as idle, except in
	 *     threads whose names match
	 */
	constructor(lanes, search) {
		this.lanes = lanes;
		this.codes = search ? lanes.codes.slice() : lanes.codes;
		/** The lanes that have a match, or all of them without a search. */
		this.matching = new Set(search ? this.#applySearch(search) : lanes.all);
	}

	/** @param {Search} search */
	#applySearch({ pattern, inTotals }) {
		const { model, timeline: { total }, all } = this.lanes, { attributes } = model.data.totals, { codes } = this;
		/** By set of attributes. @type {boolean[]} */
		const objects = [];
		const matches = inTotals.map((inStack, row) => inStack || Number(objects[attributes[row]] ??=
			["object", "on_lock", "lock_class"].some((key) => {
				const text = model.attribute(attributes[row], key);
				return text && pattern.test(text);
			})));

		return all.filter(({ name, first, end }) => {
			let found = pattern.test(name);
			for (let i = found ? end : first; i < end; i++) {
				found ||= codes[i] > 0 && matches[total[i]] > 0;
				codes[i] &&= !matches[total[i]] ? IDLE : Math.min(codes[i], IDLE_MATCH);
			}
			return found;
		});
	}

	/**
	 * @param {Tile} tile
	 * @param {Lane} lane
	 * @param {number} origin the time at which the tile starts
	 * @param {number} sliceTime
	 */
	#add({ values, wide }, lane, origin, sliceTime) {
		const { lanes, codes } = this, { running, timeline: { total, weight, padding } } = lanes, own = this.#own.fill(0);
		const [first, end] = lanes.samplesNear(lane, [origin, origin + TILE_SLICES * sliceTime]);

		for (let i = first; i < end; i++) {
			const code = codes[i], onCpu = running[total[i]];
			const from = (lanes.startOf(i) - origin) / sliceTime, to = (lanes.endOf(i) - origin) / sliceTime;
			if (!code || from >= TILE_SLICES || from === to)
				continue;
			const density = weight[i] / (1000 * sliceTime * (to - from));
			const channel = onCpu || padding[i] ? code : CHANNELS + code;
			for (let slice = from > 0 ? from | 0 : 0; slice < to && slice < TILE_SLICES; slice++) {
				const part = density * (Math.min(to, slice + 1) - Math.max(from, slice));
				own[2 * slice * CHANNELS + channel] += part;
				values[slice * CHANNELS + ON_CPU] += part * onCpu;
			}
			if (to - from >= LABEL_SLICES && !onCpu && code !== IDLE && !lanes.isPolled)
				wide.push(i);
		}
		addOneThread(values, own);
	}

	/**
	 * @param {Subject} subject
	 * @param {number} sliceTime
	 * @param {number} index
	 */
	#tile(subject, sliceTime, index) {
		const key = `${sliceTime} ${index}`, known = this.#tiles.get(subject)?.get(key);
		if (known)
			return known;
		/** @type {Tile} */
		const tile = { values: new Float32Array(TILE_SLICES * CHANNELS), wide: [] };

		if ("pools" in subject)
			for (const pool of subject.pools) {
				const { values } = this.#tile(pool, sliceTime, index);
				for (let i = 0; i < values.length; i++)
					tile.values[i] += values[i];
			}
		else
			for (const lane of "lanes" in subject ? subject.lanes : [subject])
				this.#add(tile, lane, index * TILE_SLICES * sliceTime, sliceTime);
		if (++this.#tileCount % MAX_TILES === 0)
			this.#tiles.clear();
		this.#tiles.set(subject, (this.#tiles.get(subject) ?? new Map()).set(key, tile));
		return tile;
	}

	/**
	 * Returns `count` slices, which are valid until the next call, and the wide waits near them.
	 * @param {Subject} subject
	 * @param {number} sliceTime
	 * @param {number} first
	 * @param {number} count
	 * @returns {Tile}
	 */
	read(subject, sliceTime, first, count) {
		if (this.#scratch.length < count * CHANNELS)
			this.#scratch = new Float32Array(count * CHANNELS);
		const values = this.#scratch.subarray(0, count * CHANNELS), wide = [];

		for (let done = 0; done < count;) {
			const tile = this.#tile(subject, sliceTime, Math.floor((first + done) / TILE_SLICES));
			const from = (first + done) % TILE_SLICES, to = Math.min(from + count - done, TILE_SLICES);
			values.set(tile.values.subarray(from * CHANNELS, to * CHANNELS), done * CHANNELS);
			if ("first" in subject)
				wide.push(...tile.wide);
			done += to - from;
		}
		return { values, wide: [...new Set(wide)] };
	}
}
