// SPDX-License-Identifier: MIT
// The Findings view: shows what "kcollect report --view why" found when the page was written.
import { byId, fill, linkButton, make, muted } from "./dom.js";
import { USUAL_FOLDS } from "./folds.js";
import { formatWeight } from "./format.js";
import { BLANK_STATE } from "./state.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Model } from "./model.js" */
/** @import { State, Store } from "./state.js" */

/**
 * The fields that the page uses from the JSON of "kcollect report --view why";
 * see kcollect-why(1).
 * @typedef {object} Report
 * @property {string[]} summary
 * @property {number} idle_ns
 * @property {{cause: string, share: number, text: string, stack: string[],
 *     chain: {behind: boolean}[]}[]} findings
 * @property {{reason: string, ns: number, text: string, stack: string[]}[]} idle
 */

/** The events that a finding's stack may be in, in order of preference. */
const FINDING_EVENTS = ["wall", "offcpu", "cpu"];
/**
 * What may follow a function's name in a Report's stack: ":LINE", and a suffix
 * such as "_[k]" for the kind of frame.
 */
const FRAME_SUFFIX = /^(:\d+)?(_\[\w\])?$/;

/**
 * Follows a stack down from the root of the call tree, and returns the node of its innermost
 * frame. If the tree has only the outer part of the stack, returns the deepest node that matches.
 * @param {Analysis} analysis
 * @param {string[]} stack innermost first
 */
function nodeOfStack({ model, tree }, stack) {
	let node = tree.root;
	for (const frame of [...stack].reverse()) {
		const next = tree.children(node).find(({ func }) => {
			const { name } = model.functions[func];
			return frame.startsWith(name) && FRAME_SUFFIX.test(frame.slice(name.length));
		});
		if (!next)
			break;
		node = next;
	}
	return node;
}

/**
 * The state in which the flame graph is zoomed to the innermost user frame of a stack. It has no
 * filter, since a filter could hide the stack.
 * @param {Model} model
 * @param {(state: State) => Analysis} analyse
 * @param {string[]} stack
 * @returns {State}
 */
function stateForStack(model, analyse, stack) {
	const plain = { ...BLANK_STATE, group: model.data.byThread ? "none" : "", keep: USUAL_FOLDS.join(".") };
	const userFrames = stack.filter((frame) => !frame.endsWith("_[k]"));
	const [best] = FINDING_EVENTS
		.filter((event) => model.data.events.some(({ name }) => name === event))
		.map((event) => {
			const analysis = analyse({ ...plain, event });
			const node = nodeOfStack(analysis, userFrames.length ? userFrames : stack);
			return { event, depth: node.depth, zoom: analysis.tree.pathTo(node) };
		})
		.sort((a, b) => b.depth - a.depth);
	const state = { ...plain, event: best.event, zoom: best.zoom };
	return { ...state, ...analyse(state).keepingZoom({ keep: "" }) };
}

/**
 * @param {Report["findings"][number]} finding
 * @param {() => void} showStack
 */
function describeFinding({ cause, share, text }, showStack) {
	const heading = make("h2", { className: "meter" }, `${cause}: ${share.toFixed()}%`);
	// Dragging to select text also fires a click, so ignore a click that leaves text selected.
	const onclick = () => getSelection()?.isCollapsed !== false && showStack();

	heading.style.setProperty("--share", `${share}%`);
	return make("li", { onclick }, [
		heading,
		...text.split(/(?<=;) /).map((clause) => make("p", {}, clause)),
		linkButton("Show in the flame graph", showStack),
	]);
}

/**
 * Fills in the view, which does not change later.
 * @param {Store} store
 * @param {Model} model
 * @param {(state: State) => Analysis} analyse
 */
export function renderFindings(store, model, analyse) {
	const { report } = model;
	if (!report)
		return;
	const shower = (/** @type {string[]} */ stack) => () => {
		const { theme, flip, clock } = store.state;
		store.set({ ...stateForStack(model, analyse, stack), theme, flip, clock });
	};

	fill(byId("findings-view"), [
		...report.summary.map((line) => make("p", {}, line)),
		make("ol", {}, report.findings.map((each) => describeFinding(each, shower(each.stack)))),
		report.idle.length > 0 && make("details", {}, [
			make("summary", {}, `Taken as idle: ${formatWeight(report.idle_ns, "nanoseconds")}`),
			make("table", {}, report.idle.map(({ ns, reason, text, stack }) => make("tr", {}, [
				make("td", { className: "number" }, formatWeight(ns, "nanoseconds")),
				make("td", { className: "reason" }, muted(reason)),
				make("td", {}, linkButton(text, shower(stack))),
			]))),
			make("p", { className: "muted" },
				"If one of these is not idle, give --busy-at REGEX to 'kcollect why'."),
		]),
	]);
}
