// SPDX-License-Identifier: MIT
// The flame graph: scrolling, zooming, and mouse and keyboard input. The canvas covers only the
// visible rows, so a stack can have any depth.
import { memoize } from "./analysis.js";
import { Surface } from "./canvas.js";
import { byId, typedById } from "./dom.js";
import { layOut, ROW_HEIGHT } from "./layout.js";
import { Painter } from "./paint.js";
import { formatPlural } from "./format.js";
import { describeBox, hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Box, Lens } from "./layout.js" */
/** @import { Store } from "./state.js" */
/** @import { CallNode } from "./tree.js" */

const GLIDE_MS = 160;
/** How many callers of a zoomed frame stay visible. */
const CONTEXT_ROWS = 2;

export class Flame {
	#scroller = byId("scroller");
	#surface = new Surface(typedById("flame", HTMLCanvasElement));
	#layOut = memoize(layOut);
	#describe = memoize(describeBox);
	/** @type {Box[][]} */
	#rows = [];
	/** How far the graph is scrolled away from the root, in pixels. */
	#offset = 0;
	/** Where the last drawing left the scroll bar. */
	#scrollTop = 0;
	/**
	 * The frame under the pointer, or the one chosen with the arrow keys.
	 * @type {Box | undefined}
	 */
	#cursor;
	/** @type {{from: Lens, offset: number, start: number} | null} */
	#glide = null;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		const { canvas } = this.#surface;

		this.store = store;
		this.analysis = analysis;
		/**
		 * The analysis for which the scroll position was last chosen.
		 * @type {Analysis | null}
		 */
		this.placed = null;
		canvas.addEventListener("pointermove", (event) => this.#hover(event));
		canvas.addEventListener("pointerleave", () => this.#point(undefined));
		canvas.addEventListener("click", (event) => this.#zoomTo(this.#boxAt(event)));
		byId("deeper").onclick = () => this.#page(1);
		this.#scroller.addEventListener("scroll", () => this.#scrolled());
		this.#scroller.addEventListener("blur", () => this.#point(undefined));
		this.#scroller.addEventListener("focus", () => {
			if (this.#scroller.matches(":focus-visible"))
				this.#moveTo(this.#boxOf(this.analysis.zoom));
		});
	}

	/** The frame that a shortcut key, such as "c" for copy, acts on. */
	get current() {
		return this.#cursor?.node ?? this.analysis.zoom;
	}

	/** Whether the root is at the top. */
	get #hangs() {
		return this.analysis.tree.reversed !== Boolean(this.analysis.state.flip);
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { placed } = this;
		const { tree, zoom } = this.placed = this.analysis = analysis;
		const height = this.#scroller.clientHeight;
		const offset = this.#offset;

		this.#surface.canvas.style.height = `${height}px`;
		this.#rows = this.#layOut(tree, zoom, this.#surface.canvas.getBoundingClientRect().width);
		this.#cursor = undefined;
		const extent = Math.max(this.#rows.length * ROW_HEIGHT, height);
		byId("extent").style.height = `${extent}px`;
		if (placed?.state.zoom !== analysis.state.zoom || placed.tree.reversed !== tree.reversed ||
			placed.tree.root.func !== tree.root.func || placed.zoom.depth !== zoom.depth)
			this.#offset = Math.max(zoom.depth - CONTEXT_ROWS, 0) * ROW_HEIGHT;
		this.#offset = Math.min(this.#offset, extent - height);
		const glides = placed?.tree === tree && placed.zoom !== zoom &&
			!matchMedia("(prefers-reduced-motion: reduce)").matches;
		this.#glide = glides ? { from: placed.zoom, offset, start: performance.now() } : null;
		this.#draw();
	}

	/**
	 * Converts a distance from the root to a scroll position, or back.
	 *
	 * @param {number} offset
	 */
	#mirror(offset) {
		const { scrollHeight, clientHeight } = this.#scroller;
		return this.#hangs ? offset : scrollHeight - clientHeight - offset;
	}

	#scrolled() {
		if (this.#scroller.scrollTop === this.#scrollTop || !this.#scroller.clientHeight)
			return;
		this.#offset = this.#mirror(this.#scroller.scrollTop);
		this.#cursor = undefined;
		hideTooltip();
		this.#draw(false);
	}

	/**
	 * @param {number} depth
	 * @param {number} offset
	 */
	#topOf(depth, offset) {
		const distance = depth * ROW_HEIGHT - offset;
		return this.#hangs ? distance : this.#surface.height - distance - ROW_HEIGHT;
	}

	/** The rows and the offset to draw now, interpolated while a zoom is being animated. */
	#scene() {
		const glide = this.#glide;
		const left = glide ? 1 - (performance.now() - glide.start) / GLIDE_MS : 0;
		if (!glide || left <= 0) {
			this.#glide = null;
			return { rows: this.#rows, offset: this.#offset };
		}
		const { tree, zoom } = this.analysis;
		/** @type {(from: number, to: number) => number} */
		const blend = (from, to) => to + (from - to) * left ** 3;
		const lens = {
			left: blend(glide.from.left, zoom.left),
			width: blend(glide.from.width, zoom.width),
		};
		requestAnimationFrame(() => this.#glide === glide && this.#draw());
		return {
			rows: layOut(tree, lens, this.#surface.width),
			offset: blend(glide.offset, this.#offset),
		};
	}

	/**
	 * @param {boolean} [scroll] whether to move the scroll bar to #offset
	 */
	#draw(scroll = true) {
		const surface = this.#surface;
		const painter = new Painter(surface, this.analysis);

		if (scroll)
			this.#scroller.scrollTop = this.#mirror(this.#offset);
		this.#scrollTop = this.#scroller.scrollTop;
		surface.begin(12);
		const { rows, offset } = this.#scene();
		const first = Math.max(Math.floor(offset / ROW_HEIGHT), 0);
		const end = Math.ceil((offset + surface.height) / ROW_HEIGHT);
		for (const row of rows.slice(first, end))
			for (const box of row)
				painter.paint(box, this.#topOf(box.node.depth, offset));
		painter.markMatches(rows.slice(end), this.#hangs);
		if (this.#cursor && !this.#glide)
			painter.outline(this.#cursor, this.#topOf(this.#cursor.node.depth, offset));
		this.#offerMore();
	}

	/**
	 * Shows an "N more rows" button. Many systems hide their scroll bars, and a clipped graph
	 * would look complete.
	 */
	#offerMore() {
		const beyond = Math.round(this.#rows.length - (this.#offset + this.#surface.height) / ROW_HEIGHT);

		byId("deeper").hidden = beyond < 1;
		byId("deeper").textContent = `${this.#hangs ? "↓" : "↑"} ${formatPlural(beyond, "more row")}`;
	}

	/**
	 * @param {1 | -1} direction 1 scrolls away from the root, and -1
	 *     towards it
	 */
	#page(direction) {
		const distance = this.#scroller.clientHeight - CONTEXT_ROWS * ROW_HEIGHT;
		this.#scroller.scrollBy(0, distance * (this.#hangs ? direction : -direction));
	}

	/** @param {MouseEvent} event */
	#boxAt(event) {
		const { x, y } = this.#surface.locate(event);
		const distance = this.#offset + (this.#hangs ? y : this.#surface.height - y);
		return this.#rows[Math.floor(distance / ROW_HEIGHT)]
			?.find(({ left, right }) => x >= Math.floor(left) && x < right);
	}

	/** @param {CallNode | null} node */
	#boxOf(node) {
		return node ? this.#rows[node.depth]?.find((box) => box.node === node) : undefined;
	}

	/** @param {Box | undefined} box */
	#point(box) {
		if (!box)
			hideTooltip();
		if (box === this.#cursor)
			return;
		this.#cursor = box;
		this.#surface.canvas.classList.toggle("pointing", Boolean(box));
		this.#draw(false);
	}

	/** @param {MouseEvent} event */
	#hover(event) {
		const box = this.#boxAt(event);
		this.#point(box);
		if (box)
			showTooltip(this.#describe(this.analysis, box), event.clientX, event.clientY);
	}

	/** @param {Box | undefined} box */
	#zoomTo(box) {
		const { tree, zoom } = this.analysis;
		// A crowd is a run of siblings too narrow to draw. A click on it zooms to their
		// parent or, if that is zoomed already, to the widest of them.
		const node = box?.crowd && box.node.parent !== zoom ? box.node.parent : box?.node;
		if (node)
			this.store.set({ zoom: tree.pathTo(node) });
	}

	/** @param {Box | undefined} box */
	#moveTo(box) {
		if (!box)
			return;
		const distance = box.node.depth * ROW_HEIGHT;
		const { left, top, height } = this.#surface.canvas.getBoundingClientRect();

		this.#offset = Math.min(Math.max(this.#offset, distance + ROW_HEIGHT - height), distance);
		this.#cursor = box;
		this.#draw();
		showTooltip(this.#describe(this.analysis, box), left + box.left,
			top + this.#topOf(box.node.depth, this.#offset) + ROW_HEIGHT / 2);
	}

	/**
	 * @param {string} key
	 *
	 * @returns {boolean} whether the key was handled
	 */
	press(key) {
		const { zoom } = this.analysis;
		const box = this.#cursor ?? this.#boxOf(zoom);
		if (!box)
			return false;
		const { node } = box, row = this.#rows[node.depth];

		if (key === "ArrowLeft" || key === "ArrowRight") {
			this.#moveTo(row[row.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)]);
		} else if (key === (this.#hangs ? "ArrowDown" : "ArrowUp")) {
			this.#moveTo(this.#rows[node.depth + 1]?.find((next) => next.node.parent === node));
		} else if (key === "ArrowUp" || key === "ArrowDown") {
			this.#moveTo(this.#boxOf(node.parent));
		} else if (key === "PageUp" || key === "PageDown") {
			this.#page(key === "PageDown" === this.#hangs ? 1 : -1);
		} else if (key === "Enter" || key === "Backspace") {
			this.#zoomTo(key === "Enter" ? box : this.#boxOf(zoom.parent));
			this.#moveTo(this.#boxOf(this.analysis.zoom));
		} else {
			return false;
		}
		return true;
	}
}
