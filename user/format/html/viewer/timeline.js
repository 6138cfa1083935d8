// SPDX-License-Identifier: MIT
// The timeline: a row for each thread, coloured by the cause of its time. This file has the layout
// and the mouse and keyboard input. The canvas covers only the rows that are in view.
import { memoize } from "./analysis.js";
import { AXIS_HEIGHT, BandPainter, LANE_HEIGHT } from "./bands.js";
import { Surface } from "./canvas.js";
import { findPicked, spanOfOperation } from "./chain.js";
import { byId, fill, linkButton, make, muted, typedById } from "./dom.js";
import { formatCount, formatDuration, formatPlural, formatTime, formatTimeRange } from "./format.js";
import { describeMoment, describeSample, Inspector, laneLegend } from "./inspector.js";
import { Lanes } from "./lanes.js";
import { listRows } from "./rows.js";
import { Slices } from "./slices.js";
import { formatSpan, parseSpan } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Mark, PlacedRow } from "./bands.js" */
/** @import { Picked } from "./chain.js" */
/** @import { Model } from "./model.js" */
/** @import { Ranges } from "./ranges.js" */
/** @import { Pattern } from "./search.js" */
/** @import { Span, Store } from "./state.js" */

const SUMMARY_HEIGHT = 44;
const SHORTEST_WINDOW = 1000;
const DRAG_DISTANCE = 4;
/** Browsers limit how often the URL may change, so it is updated when panning or zooming rests. */
const SETTLE_MS = 200;

/**
 * The rows that stay at the top: the sum of all threads, and the marks.
 * @param {Lanes} lanes
 * @returns {PlacedRow[]}
 */
function pinRows(lanes) {
	/** @type {[string, Mark[]][]} */
	const tracks = [
		["JVM pauses", lanes.pauses.map((sample) => ({ pick: `s${sample}`, span: lanes.spanOf(sample),
			cause: lanes.attributeOf(sample, "pause_kind"), text: lanes.attributeOf(sample, "object") || "pause" }))],
		["Slow operations", lanes.model.operations.map((operation, i) =>
			({ pick: `o${i}`, span: spanOfOperation(operation), cause: operation.cause, text: operation.thread }))],
	];
	const common = { filter: "", isMember: false, pools: "" };

	return [
		{ ...common, name: `All threads (${formatCount(lanes.all.length)})`, subject: lanes, lanes: lanes.all,
			top: AXIS_HEIGHT, height: SUMMARY_HEIGHT },
		...tracks.filter(([, marks]) => marks.length).map(([name, marks], i) => ({
			...common, name: `${name} (${formatCount(marks.length)})`, subject: null, lanes: [],
			marks: marks.sort((a, b) => a.span[0] - b.span[0]),
			top: AXIS_HEIGHT + SUMMARY_HEIGHT + i * LANE_HEIGHT, height: LANE_HEIGHT,
		})),
	];
}

export class Timeline {
	#scroller = byId("lane-scroller");
	#surface = new Surface(typedById("lanes", HTMLCanvasElement));
	#readLanes = memoize((/** @type {Model} */ model) => new Lanes(model));
	/** The slices depend on a search's pattern alone, and not on the selection, as the search does. */
	#slice = memoize((/** @type {Pattern | undefined} */ pattern) =>
		new Slices(this.#lanes, pattern ? this.analysis.search : null));
	#pin = memoize(pinRows);
	#find = memoize(findPicked);
	#list = memoize((/** @type {Slices} */ slices, /** @type {Picked | null} */ picked,
		/** @type {string} */ pools, /** @type {string} */ chain) =>
		listRows(slices.lanes, slices.matching, pools, picked?.lanes ?? [], Boolean(chain)));
	#inspect = memoize((/** @type {Picked | null} */ picked, /** @type {string} */ chain,
		/** @type {string} */ clock) => {
		new Inspector(this.store, this.#lanes, (pick, span) => this.#goTo(pick, span)).render(picked, chain, clock);
		fill(byId("cause-legend"), laneLegend(this.#lanes));
	});
	/** The window, while the user is moving it and it is not yet in the state. @type {Span | null} */
	#moving = null;
	#settling = 0;
	#frame = 0;
	#cursor = -1;
	/** @type {Picked | null} */
	#revealed = null;
	/**
	 * @type {{x: number, y: number, time: number, row: PlacedRow | undefined, pans: boolean,
	 *     name: "range" | "baseline", span: Span | null, threads: string} | null}
	 */
	#drag = null;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 * @param {Ranges} ranges
	 */
	constructor(store, analysis, ranges) {
		const { canvas } = this.#surface;

		this.store = store;
		this.analysis = analysis;
		this.ranges = ranges;
		canvas.addEventListener("pointerdown", (event) => this.#grab(event));
		canvas.addEventListener("pointermove", (event) => this.#move(event));
		canvas.addEventListener("pointerup", (event) => this.#release(event));
		canvas.addEventListener("pointerleave", hideTooltip);
		canvas.addEventListener("lostpointercapture", () => {
			this.#drag = null;
			this.#drawSoon();
		});
		canvas.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
		byId("zoom-in").onclick = () => this.#zoom(0.5, 0.5);
		byId("zoom-out").onclick = () => this.#zoom(2, 0.5);
		byId("clock").hidden = !analysis.model.source.started;
		byId("clock").onclick = () => store.prefer({ clock: store.state.clock ? "" : "local" });
		this.#scroller.addEventListener("scroll", () => this.#drawSoon());
	}

	get #lanes() {
		return this.#readLanes(this.analysis.model);
	}

	get #slices() {
		return this.#slice(this.analysis.search?.pattern);
	}

	get #picked() {
		return this.#find(this.#lanes, this.analysis.state.pick);
	}

	/** The edge between the names and the bands. */
	get #left() {
		return Math.round(Math.min(250, 0.4 * this.#surface.width));
	}

	get #window() {
		const [from, to] = this.#moving ?? parseSpan(this.analysis.state.window) ?? [0, Infinity];
		return this.#clamp(from, to - from);
	}

	/** The edge between the pinned rows and the others. */
	get #fold() {
		return this.#pin(this.#lanes).reduce((sum, { height }) => sum + height, AXIS_HEIGHT);
	}

	/** @returns {PlacedRow[]} */
	get #rows() {
		const { pools, chain } = this.analysis.state, first = this.#fold + 2 - Math.round(this.#scroller.scrollTop);
		return this.#list(this.#slices, this.#picked, pools, chain)
			.map((row, i) => ({ ...row, top: first + i * LANE_HEIGHT, height: LANE_HEIGHT }));
	}

	/**
	 * The nearest window that lies within the recording.
	 * @param {number} from
	 * @param {number} length
	 * @returns {Span}
	 */
	#clamp(from, length) {
		const end = Math.max(this.analysis.model.end, SHORTEST_WINDOW);
		const fitting = Math.round(Math.min(Math.max(length, SHORTEST_WINDOW), end));
		const start = Math.round(Math.min(Math.max(from, 0), end - fitting));
		return [start, start + fitting];
	}

	/**
	 * What the line above the timeline offers.
	 * @param {Analysis} analysis
	 */
	hints(analysis) {
		const { range, search } = this.analysis = analysis, { store } = this;
		const { matching, lanes } = this.#slices;

		return [
			range && linkButton("Flame graph of the selection", () => store.set({ view: "", event: lanes.event })),
			search && make("span", { className: matching.size ? "matched" : "warning" },
				`Matches in ${formatCount(matching.size)} of ${formatPlural(lanes.all.length, "thread")}`),
			!range && !search &&
				muted("Click a wait to follow it. Drag to select. Ctrl+wheel zooms; drag the axis to pan."),
		];
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { state } = this.analysis = analysis, picked = this.#picked;

		byId("clock").textContent = state.clock ? "Show UTC" : "Show local time";
		this.#inspect(picked, state.chain, state.clock);
		this.#surface.canvas.style.height = `${this.#scroller.clientHeight}px`;
		byId("lane-extent").style.height =
			`${Math.max(this.#fold + 2 + this.#rows.length * LANE_HEIGHT, this.#scroller.clientHeight)}px`;
		if (picked !== this.#revealed)
			for (const lane of [...picked?.lanes ?? []].reverse())
				this.#scrollTo(this.#rows.find(({ subject }) => subject === lane));
		this.#revealed = picked;
		this.#draw();
	}

	/** @param {PlacedRow | undefined} row */
	#scrollTo(row) {
		if (row)
			this.#scroller.scrollTop += Math.min(row.top - this.#fold - 2, 0) ||
				Math.max(row.top + row.height - this.#scroller.clientHeight, 0);
	}

	#drawSoon() {
		this.#frame ||= requestAnimationFrame(() => this.#draw());
	}

	#draw() {
		const { range, baseline, state: { threads } } = this.analysis, drag = this.#drag;

		cancelAnimationFrame(this.#frame);
		this.#frame = 0;
		if (!this.#scroller.clientHeight)
			return;
		this.#surface.begin(11);
		new BandPainter(this.#surface, this.analysis, this.#slices, {
			window: this.#window, left: this.#left, pinned: this.#pin(this.#lanes), rows: this.#rows,
			picked: this.#picked, cursor: this.#cursor,
			selection: { range, baseline, threads, ...drag?.span && { [drag.name]: drag.span, threads: drag.threads } },
		}).paint();
	}

	/** @param {Span} span */
	#windowText(span) {
		return span[1] - span[0] < this.analysis.model.end ? formatSpan(span) : "";
	}

	/**
	 * @param {number} from
	 * @param {number} length
	 */
	#moveWindow(from, length) {
		const span = this.#moving = this.#clamp(from, length), { window } = this.store.state;

		hideTooltip();
		this.#drawSoon();
		clearTimeout(this.#settling);
		this.#settling = setTimeout(() => {
			this.#moving = null;
			// Another action, such as Back, may have set the window meanwhile.
			if (this.store.state.window !== window || !this.store.set({ window: this.#windowText(span) }, Boolean(window)))
				this.#draw();
		}, SETTLE_MS);
	}

	/**
	 * @param {number} factor
	 * @param {number} anchor the point that stays in place, as a fraction of the window
	 */
	#zoom(factor, anchor) {
		const [from, to] = this.#window, length = Math.max((to - from) * factor, SHORTEST_WINDOW);
		this.#moveWindow(from + (to - from - length) * anchor, length);
	}

	/** @param {number} part a fraction of the window */
	#pan(part) {
		const [from, to] = this.#window;
		this.#moveWindow(from + (to - from) * part, to - from);
	}

	/**
	 * @param {string} pick
	 * @param {Span} span
	 */
	#goTo(pick, [from, to]) {
		this.#moving = null;
		this.store.set({ pick, window: this.#windowText(this.#clamp(2 * from - to, 3 * (to - from))) });
	}

	/** @param {WheelEvent} event */
	#turn(event) {
		const { width } = this.#surface, scale = event.deltaMode ? LANE_HEIGHT : 1;
		const [across, down] = [event.deltaX * scale, event.deltaY * scale];

		// Browsers report a pinch as the wheel with Ctrl.
		if (event.ctrlKey || event.metaKey)
			this.#zoom(2 ** (down / 200), Math.max(this.#surface.locate(event).x - this.#left, 0) / (width - this.#left));
		else if (event.shiftKey || Math.abs(across) > Math.abs(down))
			this.#pan((across || down) / (width - this.#left));
		else
			return;
		event.preventDefault();
	}

	/** @param {MouseEvent} event */
	#locate(event) {
		const { x, y } = this.#surface.locate(event), [from, to] = this.#window;
		const perPixel = (to - from) / (this.#surface.width - this.#left);
		const time = Math.min(Math.max(from + (x - this.#left) * perPixel, from), to);
		const row = (y < this.#fold ? this.#pin(this.#lanes) : this.#rows)
			.find(({ top, height }) => y >= top && y < top + height);

		return { x, y, time, perPixel, row, onName: x < this.#left };
	}

	/**
	 * The mark or the sample that a click at a time would pick in a row.
	 * @param {PlacedRow | undefined} row
	 * @param {number} time
	 * @param {number} perPixel
	 */
	#itemAt(row, time, perPixel) {
		const mark = row?.marks?.filter(({ span }) => span[0] < time + 3 * perPixel && span[1] > time - 3 * perPixel)
			.sort((a, b) => (b.span[1] - b.span[0]) - (a.span[1] - a.span[0]))[0];
		const sample = this.#lanes.mainSample(row?.lanes ?? [], [time - perPixel, time + perPixel]);

		return { mark, sample, pick: mark?.pick ?? (sample < 0 ? "" : `s${sample}`) };
	}

	/** @param {PointerEvent} event */
	#grab(event) {
		const { x, y, time, row } = this.#locate(event);

		if (event.button > 1)
			return;
		this.#cursor = -1;
		this.#drag = { x, y, time, row, pans: y < AXIS_HEIGHT || event.button === 1,
			name: this.ranges.target(event.shiftKey), span: null, threads: this.store.state.threads };
		this.#surface.canvas.setPointerCapture(event.pointerId);
	}

	/** @param {PointerEvent} event */
	#move(event) {
		const { x, y, time, perPixel, row, onName } = this.#locate(event), drag = this.#drag;

		this.#surface.canvas.style.cursor = drag?.pans || y < AXIS_HEIGHT ? "grab" : onName ? "pointer" : "crosshair";
		if (drag?.pans) {
			this.#pan((drag.x - x) / (this.#surface.width - this.#left));
			drag.x = x;
		} else if (drag && (drag.span || Math.abs(x - drag.x) >= DRAG_DISTANCE && drag.x >= this.#left)) {
			// Round times make the selection easy to read and to give to --from and --to.
			const step = 10 ** Math.max(Math.ceil(Math.log10(perPixel / 2)), 0);
			const [from, to] = [drag.time, time].map((each) => Math.round(each / step) * step).sort((a, b) => a - b);
			drag.span = [from, Math.max(to, from + step)];
			if (drag.name === "range")
				drag.threads = row?.top === drag.row?.top ? row?.filter ?? "" : "";
			this.#drawSoon();
			showTooltip([make("h2", {}, drag.threads.replace(/^\w+:/, "") || "All threads"),
				`${formatTimeRange(drag.span)} (${formatDuration(drag.span[1] - from)})`], event.clientX, event.clientY);
		} else if (row) {
			showTooltip(onName ? [row.name] : this.#describe(row, time, perPixel), event.clientX, event.clientY);
		} else {
			hideTooltip();
		}
	}

	/**
	 * @param {PlacedRow} row
	 * @param {number} time
	 * @param {number} perPixel
	 */
	#describe(row, time, perPixel) {
		const lanes = this.#lanes, { mark, sample } = this.#itemAt(row, time, perPixel);
		const rounded = Math.round(time / 1000) * 1000;
		const moments = new Set([describeMoment(lanes, rounded, this.analysis.state.clock), formatTime(rounded)]);

		return [
			make("h2", {}, lanes.laneOf(sample)?.name ?? row.name),
			mark && make("div", {}, `${formatDuration(mark.span[1] - mark.span[0])} · ${mark.cause} · ${mark.text}`),
			...sample < 0 ? [] : describeSample(lanes, sample),
			muted([...moments].join(" · ")),
		];
	}

	/** @param {PlacedRow} row */
	#activate({ pools, filter }) {
		this.store.set(pools ? { pools } : { threads: this.store.state.threads === filter ? "" : filter });
	}

	/** @param {PointerEvent} event */
	#release(event) {
		const drag = this.#drag, { time, perPixel, row, onName } = this.#locate(event);

		this.#drag = null;
		if (!drag || drag.pans)
			return;
		if (drag.span)
			this.ranges.select({ threads: drag.threads, [drag.name]: formatSpan(drag.span) });
		else if (!onName)
			this.store.set({ pick: this.#itemAt(row, time, perPixel).pick });
		else if (row)
			this.#activate(row);
	}

	/** @param {number} step */
	#moveCursor(step) {
		const rows = this.#rows;

		this.#cursor = Math.min(Math.max(this.#cursor + step, 0), rows.length - 1);
		this.#scrollTo(rows[this.#cursor]);
		this.#draw();
	}

	/** Opens or closes the pool at the cursor, or picks what stands out most in the thread there. */
	#enter() {
		const row = this.#rows[this.#cursor], sample = this.#lanes.mainSample(row?.lanes ?? [], this.#window);

		if (row?.pools)
			this.#activate(row);
		else if (sample >= 0)
			this.store.set({ pick: `s${sample}` });
	}

	/**
	 * @param {string} key
	 * @returns {boolean} whether the key was handled
	 */
	press(key) {
		const action = {
			"+": () => this.#zoom(0.5, 0.5),
			"=": () => this.#zoom(0.5, 0.5),
			"-": () => this.#zoom(2, 0.5),
			"ArrowLeft": () => this.#pan(-0.1),
			"ArrowRight": () => this.#pan(0.1),
			"ArrowUp": () => this.#moveCursor(-1),
			"ArrowDown": () => this.#moveCursor(1),
			"Enter": () => this.#enter(),
		}[key];

		action?.();
		return Boolean(action);
	}
}
