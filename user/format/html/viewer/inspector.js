// SPDX-License-Identifier: MIT
// The panel beneath the timeline. It explains what is picked there (chain.js), or else lists what is
// worth picking.
import { MAX_LINKS, spanOfOperation } from "./chain.js";
import { byId, chip, fill, linkButton, make, muted, swatch } from "./dom.js";
import { formatClock, formatDuration, formatTime, formatWeight, withoutFolder } from "./format.js";
import { CAUSES, causeOfCode, codeOfCause, IDLE, isBehind } from "./lanes.js";
import { frameList, stackList } from "./stacks.js";
import { formatSpan } from "./state.js";
import { nameCallSite } from "./waits.js";

/** @import { Link, Picked } from "./chain.js" */
/** @import { Content } from "./dom.js" */
/** @import { Lanes } from "./lanes.js" */
/** @import { Operation } from "./model.js" */
/** @import { Span, Store } from "./state.js" */

const LISTED_FINDINGS = 3;
const LISTED_OPERATIONS = 30;
/** The waits that outlast a recording are all ended within about this many microseconds. */
const END_SLACK = 20000;
/** By the event of the lanes. */
const TIMELINE_MEASURES = new Map(Object.entries({
	cpu: "CPU time alone; waits were not recorded:",
	lock: "Only the waits for locks were recorded:",
}));

/**
 * The colour and the name of a code (lanes.js).
 * @param {number} code
 * @returns {Content[]}
 */
export function describeCode(code) {
	const cause = causeOfCode(code), mark = swatch(cause);

	mark.classList.toggle("striped", isBehind(code));
	return [mark, (CAUSES.get(cause) ?? "Idle") + (isBehind(code) ? ", behind another thread" : "")];
}

/**
 * The time of day if that is known, and else the time since the recording began.
 * @param {Lanes} lanes
 * @param {number} time
 * @param {string} clock
 */
export function describeMoment({ model: { source: { started } } }, time, clock) {
	return started ? formatClock(started + time, clock) : formatTime(Math.round(time));
}

/** @param {Content | Content[]} content */
function line(content) {
	return [content].flat().some(Boolean) && make("div", {}, content);
}

/**
 * The lines about a sample, without its stack.
 * @param {Lanes} lanes
 * @param {number} sample
 */
export function describeSample(lanes, sample) {
	const { model, timeline } = lanes, total = timeline.total[sample], set = model.data.totals.attributes[total];
	const [object, lock, call, device, state, interrupt, kind] =
		["object", "on_lock", "syscall", "device", "state", "waker_context", "lock_class"]
			.map((key) => model.attribute(set, key));
	const [waker, holder] = ["waker", "holder"].map((key) => model.attributeThread(set, key));
	const site = nameCallSite(model, model.data.totals.stack[total]);
	const isQueued = state === "runnable" || state === "throttled";
	const [from, to] = lanes.spanOf(sample);
	const isTimed = !lanes.isRunning(sample) && !lanes.isPolled;
	const outlasts = isTimed && !waker && !interrupt && model.end - to < END_SLACK;
	const length = !isTimed ? lanes.isRunning(sample) ? "Running" : "Waiting, as polling found"
		: `${isQueued ? "Waited for a CPU for" : "Waited"} ` +
			`${from <= 0 || outlasts ? "at least " : ""}${formatDuration(to - from)}`;
	/** @type {(term: string, text: string | false) => Content} */
	const fact = (term, text) => text && line([muted(`${term} `), text]);

	return [
		line([make("b", {}, length), " · ", ...describeCode(lanes.codes[sample])]),
		isTimed && timeline.padding[sample] > 0 &&
			line(muted(`Sampled, for ${formatWeight(timeline.weight[sample], "nanoseconds")} of short waits`)),
		fact("In", site && site + (call && ` (${call})`)),
		fact("On", object && object + (device && ` (${device})`)),
		fact("Lock", lock !== object && lock || !object && kind),
		fact("Held by", holder !== waker && holder),
		fact("Woken by", !isQueued && (waker || interrupt && `an interrupt (${interrupt})`)),
		outlasts && line(muted("The recording ended first.")),
	];
}

/**
 * @param {Lanes} lanes
 * @param {Link[]} links
 */
function chainColumns(lanes, links) {
	const { model, timeline } = lanes, { totals } = model.data;

	return links.map(({ lane, sample }, i) => {
		const stack = sample >= 0 ? totals.stack[timeline.total[sample]]
			: model.attributeStack(totals.attributes[timeline.total[links[i - 1].sample]], "waker_stack");
		return make("article", {}, [
			make("h3", {}, [i > 0 && muted(sample < 0 ? "← Woken by " : "← Meanwhile "), lane.name]),
			...sample < 0 ? [] : describeSample(lanes, sample),
			stack ? stackList(model, stack) : muted("No sample shows its stack."),
			i === MAX_LINKS - 1 && muted("The chain may go on. Click this wait to follow it."),
		]);
	});
}

/**
 * @param {Lanes} lanes
 * @param {number} sample
 */
function pauseColumns({ model, timeline }, sample) {
	const { totals } = model.data, total = timeline.total[sample];
	const [kind, object, operation, toStop, precision] =
		["pause_kind", "object", "vm_operation", "time_to_safepoint", "pause_length"]
			.map((key) => model.attribute(totals.attributes[total], key));

	return [make("article", {}, [
		make("h3", {}, "JVM pause"),
		line([make("b", {}, formatDuration(timeline.length[sample])),
			precision && muted(precision === "mean" ? " (the mean of several)" : " or more"),
			" · ", ...describeCode(codeOfCause(kind))]),
		line([...new Set([object, operation])].filter(Boolean).join(" · ")),
		toStop && line([muted("Time to safepoint "), formatWeight(Number(toStop), "nanoseconds")]),
	]), make("article", {}, [make("h3", {}, "Last thread to stop"), stackList(model, totals.stack[total])])];
}

/** @param {Operation} operation */
function operationColumns(operation) {
	return (operation.parts?.length ? operation.parts : [operation]).map((part) => {
		const { cause, ms, object, stack = [], waited_for: other } = part;
		const kernel = Math.max(stack.findIndex((name) => !name.endsWith("_[k]")), 0);

		return make("article", {}, [
			make("h3", {}, [formatDuration(ms * 1000), " · ", ...describeCode(codeOfCause(cause, Boolean(other)))]),
			other && line([muted("In "), `${other.thread} tid=${other.tid}`]),
			object && line([muted("On "), object]),
			frameList(stack.map((name) => make("div", { className: "name", title: name },
				name.replace(/_\[\w\]$/, ""))), kernel, "kernel"),
		]);
	});
}

export class Inspector {
	/**
	 * @param {Store} store
	 * @param {Lanes} lanes
	 * @param {(pick: string, span: Span) => void} goTo picks something, and brings it into view
	 */
	constructor(store, lanes, goTo) {
		this.store = store;
		this.lanes = lanes;
		this.goTo = goTo;
	}

	/**
	 * @param {Picked | null} picked
	 * @param {string} chain this and `clock` are as in the State
	 * @param {string} clock
	 */
	render(picked, chain, clock) {
		const { lanes } = this, columns = !picked ? this.#overview()
			: picked.operation ? operationColumns(picked.operation)
				: picked.pause === undefined ? chainColumns(lanes, picked.links) : pauseColumns(lanes, picked.pause);

		fill(byId("picked"), picked ? this.#bar(picked, chain, clock) : []);
		fill(byId("columns"), columns);
		byId("inspector").hidden = !columns.some(Boolean);
	}

	/**
	 * @param {Picked} picked
	 * @param {string} chain
	 * @param {string} clock
	 */
	#bar({ span, links, lanes: threads, operation }, chain, clock) {
		const { store, lanes } = this;
		const what = operation ? "Slow operation" : !links.length ? "Pause"
			: lanes.isRunning(links[0].sample) ? "Sample" : "Wait";
		const last = links.at(-1), from = Math.max(Math.floor(span[0]), 0);
		const total = lanes.timeline.total[links[0]?.sample], { events, totals } = lanes.model.data;
		const event = links.length ? events[totals.event[total]].name : lanes.event;
		// A CPU sample is an instant at the end of its span, and a range leaves out its own end.
		const to = Math.max(Math.ceil(span[1]), from + 1) + Number(event === "cpu");

		return [
			chip(what, `at ${describeMoment(lanes, span[0], clock)}`, () => store.set({ pick: "", chain: "" })),
			operation && make("b", {}, `${operation.truncated ? "At least " : ""}` +
				`${formatDuration(operation.ms * 1000)} in ${operation.thread}`),
			links.length > 3 && make("span", {}, `${links.length} threads, ending in ${last?.lane.name}`),
			linkButton("Magnify it", () => this.goTo(store.state.pick, span)),
			threads.length > 1 && linkButton(chain ? "Show all threads" : "Show only these threads",
				() => store.set({ chain: chain ? "" : "1" })),
			linkButton("Flame graph of that time", () => store.set({
				view: "", event, zoom: "", baseline: "",
				range: formatSpan([from, to]),
				threads: threads.length ? `thread:${threads[0].name}` : "",
			})),
		];
	}

	/**
	 * @param {string} title
	 * @param {{pick: string, span: Span, code: number, text: string}[]} items
	 */
	#list(title, items) {
		return items.length > 0 && make("article", { className: "picks" }, [
			make("h3", {}, title),
			...items.map(({ pick, span, code, text }) => make("button", { className: "name", title: text,
				onclick: () => this.goTo(pick, span) },
			[describeCode(code)[0], make("b", {}, formatDuration(span[1] - span[0])), ` ${text}`])),
		]);
	}

	#overview() {
		const { lanes, store } = this, { model } = lanes, findings = model.report?.findings ?? [];

		return [
			findings.length > 0 && make("article", { className: "wide" }, [
				make("h3", {}, ["Findings ", linkButton("Show all", () => store.set({ view: "findings" }))]),
				...findings.slice(0, LISTED_FINDINGS).map(({ cause, share, text }) => make("p", {}, [
					describeCode(codeOfCause(cause))[0], make("b", {}, `${cause}: ${share.toFixed()}% `),
					// The callers are left to the view of the findings.
					text.replace(/ < [^;]*/g, ""),
				])),
			]),
			this.#list("Slowest operations", model.operations.slice(0, LISTED_OPERATIONS).map((operation, i) => ({
				pick: `o${i}`, span: spanOfOperation(operation), code: codeOfCause(operation.cause),
				text: `${operation.thread} tid=${operation.tid} · ${withoutFolder(operation.object ?? operation.cause)}`,
			}))),
			this.#list("Longest waits that were not idle", lanes.longest.map((sample) => ({
				pick: `s${sample}`, span: lanes.spanOf(sample), code: lanes.codes[sample],
				text: [lanes.laneOf(sample)?.name, withoutFolder(lanes.attributeOf(sample, "object")) ||
					nameCallSite(model, model.data.totals.stack[lanes.timeline.total[sample]])].filter(Boolean).join(" · "),
			}))),
		];
	}
}

/** @param {Lanes} lanes */
export function laneLegend({ used, model, event }) {
	const codes = [...used.keys()].filter((code) => used[code]);
	const causes = [...new Set(codes.map(causeOfCode))].map((cause) => codeOfCause(cause)).sort((a, b) => a - b);
	const striped = swatch("muted");

	striped.classList.add("striped");
	return [
		make("li", {}, muted(TIMELINE_MEASURES.get(event) ?? "Time, by its cause:")),
		...causes.map((code) => make("li", {}, describeCode(code))),
		codes.some(isBehind) && make("li", {}, [striped, "Striped: behind another thread, with that cause"]),
		!used[IDLE] && !model.report && causes.includes(codeOfCause("unknown")) &&
			make("li", { className: "warning" }, "Idle waits are not told from others: the page has no findings"),
		// The lines after the first say what the recording lacks, or that the target was idle.
		...model.report?.summary.slice(1).map((text) => make("li", { className: "warning" }, text)) ?? [],
	];
}
