// SPDX-License-Identifier: MIT
// Draws a lane for each thread: a horizontal bar, coloured by the thread's state over time. The
// lanes share the time axis of the heatmap (heatmap.js).
import { memoize } from "./analysis.js";
import { Surface } from "./canvas.js";
import { byId, fieldList, fill, make, muted, swatch, typedById } from "./dom.js";
import { HEAT_ROWS } from "./heat.js";
import { spread } from "./samples.js";
import { formatShare, formatTimeRange, formatWeight } from "./format.js";
import { formatSpan } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { STATE_NAMES, STATE_TITLES } from "./waits.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Heat } from "./heat.js" */
/** @import { Model } from "./model.js" */
/** @import { Span, Store } from "./state.js" */
/** @import { Facet } from "./waits.js" */

const LANE_HEIGHT = 16;
const LANE_BAR = 12;
const SHOWN_LANES = 9;
const SLICE_WIDTH = 2;
/**
 * A lane is drawn as slices of time, each about SLICE_WIDTH pixels wide. A
 * state's share of a slice is rounded to a multiple of LEAST_SHARE.
 */
const LEAST_SHARE = 0.01;

/** @typedef {{thread: number, name: string, busy: number, samples: number[]}} Lane */

/**
 * Makes a lane for each thread. The threads with the most time in states other
 * than "sleeping" come first.
 * @param {Model} model
 * @param {number} event
 * @param {Facet} states
 */
function listLanes(model, event, states) {
	const { threads, totals, timeline } = model.data;
	// A renamed thread has several rows in `threads`, so lanes are keyed by
	// threadName(), which is the same for all of those rows.
	const names = Array.from(threads.tid, (_, thread) => model.threadName(thread));
	/** @type {Map<string, Lane>} */
	const lanes = new Map();

	for (let i = 0; states.weights.size && i < timeline.count; i++) {
		const total = timeline.total[i], thread = totals.thread[total], state = states.of(total);
		if (totals.event[total] !== event || !STATE_NAMES.includes(state))
			continue;
		const name = names[thread];
		const lane = lanes.get(name) ?? { thread, name, busy: 0, samples: [] };
		lane.busy += state === "sleeping" ? 0 : timeline.weight[i];
		lane.samples.push(i);
		lanes.set(name, lane);
	}
	return [...lanes.values()].sort((a, b) => b.busy - a.busy || (a.name < b.name ? -1 : 1));
}

/**
 * Divides a time span into `count` equal slices. Returns the weight of each
 * thread state in each slice of the lane.
 * @param {Analysis} analysis
 * @param {Lane} lane
 * @param {Span} span
 * @param {number} count
 */
function sliceLane({ model: { data: { timeline } }, facets }, lane, [from, to], count) {
	const slices = Array.from({ length: count }, () => STATE_NAMES.map(() => 0));

	for (const i of lane.samples) {
		const state = STATE_NAMES.indexOf(facets.states.of(timeline.total[i]));
		spread(timeline, i, from, (to - from) / count, count,
			(slice, weight) => slices[slice][state] += weight);
	}
	return slices;
}

/**
 * Turns the weights of the states into shares of a slice. Time that no sample covers stays
 * unassigned, so the shares may add up to less than 1.
 * @param {number[]} weights
 * @param {number} time the slice's length, in microseconds
 */
function sharesOf(weights, time) {
	const whole = Math.max(weights.reduce((sum, weight) => sum + weight), time * 1000);
	return weights.map((weight) => weight / whole);
}

export class Lanes {
	#surface = new Surface(typedById("lanes", HTMLCanvasElement));
	#list = memoize(listLanes);
	/** @type {{cell: number, row: number, threads: string, span: Span} | null} */
	#drag = null;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 * @param {() => Heat} heat returns the heatmap's current cells
	 */
	constructor(store, analysis, heat) {
		const { canvas } = this.#surface;

		this.store = store;
		this.analysis = analysis;
		this.heat = heat;
		canvas.addEventListener("pointerdown", (event) => this.#grab(event));
		canvas.addEventListener("pointermove", (event) => this.#move(event));
		canvas.addEventListener("pointerup", (event) => this.#release(event));
		canvas.addEventListener("pointerleave", hideTooltip);
		canvas.addEventListener("lostpointercapture", () => {
			this.#drag = null;
			this.draw();
		});
		byId("lane-scroller").addEventListener("scroll", () => this.draw());
	}

	get #lanes() {
		const { model, event, facets } = this.analysis;
		return this.#list(model, event, facets.states);
	}

	/** The left and right edges of the heatmap, on this canvas. */
	get #edges() {
		const { left, right } = byId("heatmap").getBoundingClientRect();
		const own = this.#surface.canvas.getBoundingClientRect().left;
		return [left - own, right - own];
	}

	/**
	 * Sets the size of the lanes. Call this before drawing the heatmap,
	 * whose width depends on whether there are lanes.
	 *
	 * @param {Analysis} analysis
	 */
	arrange(analysis) {
		this.analysis = analysis;
		const count = this.#lanes.length, { weights } = analysis.facets.states;

		byId("states").hidden = !count;
		byId("timeline").classList.toggle("with-lanes", count > 0);
		byId("lane-extent").style.height = `${count * LANE_HEIGHT}px`;
		byId("lane-scroller").style.height = this.#surface.canvas.style.height =
			`${Math.min(count, SHOWN_LANES) * LANE_HEIGHT}px`;
		fill(byId("state-legend"), [
			...STATE_NAMES.map((name, state) =>
				weights.has(name) && make("li", {}, [swatch(name), STATE_TITLES[state]])),
			count > SHOWN_LANES && make("li", {}, muted(`Scroll for all ${count} threads`)),
		]);
	}

	draw() {
		const lanes = this.#lanes, surface = this.#surface;
		if (!lanes.length)
			return;
		const scrolled = byId("lane-scroller").scrollTop, first = Math.floor(scrolled / LANE_HEIGHT);
		const span = this.#drag?.span ?? this.analysis.range;

		surface.begin(11);
		lanes.slice(first, first + SHOWN_LANES + 1).forEach((lane, i) =>
			this.#drawLane(lane, (first + i) * LANE_HEIGHT - scrolled + (LANE_HEIGHT - LANE_BAR) / 2));
		if (!span)
			return;
		const [left, right] = span.map((time) => surface.snap(this.#xOf(time)));
		surface.use("accent");
		surface.context.lineWidth = 2;
		surface.context.strokeRect(left + 1, 1, Math.max(right - left - 2, 0), surface.height - 2);
	}

	/** @param {number} time */
	#xOf(time) {
		const { start, edge } = this.heat(), [left, right] = this.#edges;
		return left + Math.min(Math.max((time - start) / (edge - start), 0), 1) * (right - left);
	}

	/**
	 * Draws one thread's lane. The states of a slice are stacked, and equal neighbouring slices
	 * are drawn as one box.
	 *
	 * @param {Lane} lane
	 *
	 * @param {number} top
	 */
	#drawLane(lane, top) {
		const surface = this.#surface, { model, state, facets } = this.analysis;
		const { start, edge } = this.heat(), [left, right] = this.#edges;
		const count = Math.max(Math.floor((right - left) / SLICE_WIDTH), 1), width = (right - left) / count;
		const slices = sliceLane(this.analysis, lane, [start, edge], count).map((weights) =>
			sharesOf(weights, (edge - start) / count).map((share) => Math.round(share / LEAST_SHARE)));
		const isChosen = model.threadPasses(lane.thread, state.threads);
		const only = facets.states.weights.has(state.threadState) && state.threadState;

		surface.use("panel");
		surface.fill(left, top, right, top + LANE_BAR);
		surface.use(isChosen ? "text" : "muted");
		surface.context.fillText(this.#fit(lane.name, left - 8), 0, top + LANE_BAR - 2);
		for (let from = 0, to = 1; from < count; from = to++) {
			while (to < count && slices[to].every((parts, i) => parts === slices[from][i]))
				to++;
			let bottom = top + LANE_BAR;
			slices[from].forEach((parts, i) => {
				const height = parts * LEAST_SHARE * LANE_BAR;
				if (!height)
					return;
				surface.use(STATE_NAMES[i], isChosen && (!only || only === STATE_NAMES[i]) ? 1 : 0.25);
				surface.fill(left + from * width, bottom - height, left + to * width, bottom);
				bottom -= height;
			});
		}
	}

	/**
	 * Shortens a name from the front, since thread names usually differ at the end.
	 *
	 * @param {string} name
	 *
	 * @param {number} width
	 */
	#fit(name, width) {
		let text = name.slice(-64);
		while (text.length > 2 && this.#surface.context.measureText(text).width > width)
			text = `…${text.slice(2)}`;
		return text;
	}

	/**
	 * Finds the time and the lane (`row`) under the pointer. `cell` is the bottom cell of the
	 * heatmap's column for that time.
	 *
	 * @param {MouseEvent} event
	 */
	#locate(event) {
		const { x, y } = this.#surface.locate(event), [left, right] = this.#edges;
		const { start, edge, columnTime, columns } = this.heat();
		const time = start + Math.min(Math.max((x - left) / (right - left), 0), 1) * (edge - start);
		const row = Math.floor((y + byId("lane-scroller").scrollTop) / LANE_HEIGHT);
		const cell = Math.min(Math.floor((time - start) / columnTime), columns - 1) * HEAT_ROWS;

		return { time, cell, onName: x < left, row: Math.min(Math.max(row, 0), this.#lanes.length - 1) };
	}

	/**
	 * The time span of the heatmap's columns from cell `a` to cell `b`.
	 * Each of the two is the bottom cell of its column.
	 * @param {number} a
	 * @param {number} b
	 */
	#columns(a, b) {
		return this.heat().spanOf(Math.min(a, b), Math.max(a, b) + HEAT_ROWS - 1);
	}

	/** @param {PointerEvent} event */
	#grab(event) {
		if (event.button)
			return;
		const { cell, row, onName } = this.#locate(event), threads = `thread:${this.#lanes[row].name}`;

		if (onName)
			return this.store.set({ threads: this.store.state.threads === threads ? "" : threads });
		this.#drag = { cell, row, threads, span: this.#columns(cell, cell) };
		this.#surface.canvas.setPointerCapture(event.pointerId);
		this.draw();
	}

	/** @param {PointerEvent} event */
	#move(event) {
		const { time, cell, row, onName } = this.#locate(event), drag = this.#drag;
		const lane = this.#lanes[row], { start, edge } = this.heat();

		if (drag) {
			drag.span = this.#columns(drag.cell, cell);
			drag.threads = row === drag.row ? `thread:${lane.name}` : "";
			this.draw();
		}
		showTooltip(drag ? [make("h2", {}, drag.threads ? lane.name : "All threads"), formatTimeRange(drag.span)]
			: this.#describe(lane, onName ? [start, edge] : this.#columns(cell, cell), onName ? -1 : time),
		event.clientX, event.clientY);
	}

	/**
	 * @param {Lane} lane
	 * @param {Span} span
	 * @param {number} time the time under the pointer, or -1 if the pointer
	 *     is on the thread's name
	 */
	#describe(lane, span, time) {
		const { model, facets } = this.analysis, { timeline, totals } = model.data;
		const shares = sharesOf(sliceLane(this.analysis, lane, span, 1)[0], span[1] - span[0]);
		// Describe a single wait only if it is longer than the span. Only some short waits
		// are sampled, so a short sample may carry the weight of many waits.
		const wait = lane.samples.find((i) => timeline.length[i] > span[1] - span[0] &&
			time >= timeline.time[i] && time < timeline.time[i] + timeline.length[i] &&
			facets.states.of(timeline.total[i]) !== "running");
		const set = wait === undefined ? 0 : totals.attributes[timeline.total[wait]];

		return [make("h2", {}, lane.name), fieldList([
			[formatTimeRange(span), shares.map((share, i) => share > 0 && make("div", {},
				[swatch(STATE_NAMES[i]), STATE_TITLES[i], muted(` · ${formatShare(share)}`)]))],
			["This sample", wait !== undefined && formatWeight(timeline.weight[wait], "nanoseconds")],
			["Woken by", model.attribute(set, "waker") || model.attribute(set, "waker_context")],
		])];
	}

	/** @param {PointerEvent} event */
	#release(event) {
		const drag = this.#drag;

		this.#drag = null;
		if (drag)
			this.store.set({ threads: drag.threads, [event.shiftKey ? "baseline" : "range"]: formatSpan(drag.span) });
	}
}
