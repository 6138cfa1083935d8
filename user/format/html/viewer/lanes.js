// SPDX-License-Identifier: MIT
// The data behind the timeline. A lane is one thread's samples, and a pool is the lanes of threads
// whose names differ only in their numbers. Each sample has a code, which says how it is coloured.
// The causes behind those codes were judged when the page was written, by report/why.

/** @import { Model } from "./model.js" */
/** @import { Span } from "./state.js" */

/** The causes of kcollect-why(1), in the order of stacking. Each is also a colour in theme.css. */
export const CAUSES = new Map(Object.entries({
	"cpu": "CPU",
	"gc": "Garbage collection",
	"safepoint": "Safepoint",
	"disk": "Disk",
	"page-fault": "Page fault",
	"network": "Network",
	"lock": "Lock",
	"sleep": "Sleep",
	"runqueue": "Run queue",
	"throttled": "Throttled",
	"unknown": "Unknown",
}));
const CAUSE_NAMES = [...CAUSES.keys()];

/**
 * Code 0 is for a sample that is not shown. Then come the causes, and then the causes again for a
 * wait that is behind another thread, which means that its cause is in that thread.
 */
const BEHIND = CAUSE_NAMES.length;
/** An idle wait that matches the search. */
export const IDLE_MATCH = 2 * BEHIND + 1;
export const IDLE = IDLE_MATCH + 1;

const LONGEST_WAITS = 30;
/** The samples that share an entry of Lane.earliest. */
const BLOCK_SAMPLES = 64;

/**
 * @param {string} cause
 * @param {boolean} behind
 */
export function codeOfCause(cause, behind = false) {
	return cause === "idle" ? IDLE : (CAUSE_NAMES.indexOf(cause) + 1 || BEHIND) + (behind ? BEHIND : 0);
}

/** @param {number} code */
export function causeOfCode(code) {
	return code >= IDLE_MATCH ? "idle" : CAUSE_NAMES[(code - 1) % BEHIND];
}

/** @param {number} code */
export function isBehind(code) {
	return code > BEHIND && code < IDLE_MATCH;
}

/**
 * The events that the timeline shows, with that of the waits first.
 * @param {Model} model
 */
function laneEvents({ data: { events } }) {
	const find = (/** @type {string[]} */ ...names) =>
		names.map((name) => events.findIndex((event) => event.name === name)).filter((id) => id >= 0);
	return find("wall").length ? find("wall") : [...find("offcpu", "lock").slice(0, 1), ...find("cpu")];
}

/** @param {Model} model */
export function hasLanes(model) {
	const { timeline, totals, threads } = model.data, events = laneEvents(model);
	return timeline.total.some((total) => events.includes(totals.event[total]) && threads.tid[totals.thread[total]]);
}

/**
 * For each row of `totals`: whether its samples are on a CPU, and their code if they were not judged.
 * @param {Model} model
 */
function classifyTotals(model) {
	const { totals, threads, events } = model.data, shown = laneEvents(model);
	const running = new Uint8Array(totals.count), codes = new Uint8Array(totals.count);

	for (let total = 0; total < totals.count; total++) {
		if (!shown.includes(totals.event[total]) || !threads.tid[totals.thread[total]])
			continue;
		const set = totals.attributes[total], { name } = events[totals.event[total]];
		const state = name === "cpu" ? "running" : model.attribute(set, "state");
		running[total] = Number(state === "running");
		codes[total] = codeOfCause(state === "running" ? "cpu" : state === "runnable" ? "runqueue"
			: state === "throttled" ? state : name === "lock" || model.attribute(set, "on_lock") ? "lock" : "unknown");
	}
	return { running, codes };
}

export class Lane {
	/** The time in which the thread was not idle, plus the time that others spent behind it, in ns. */
	rank = 0;
	/** For each block of samples, the earliest start in it or after it. */
	earliest = new Float64Array();

	/**
	 * @param {Model} model
	 * @param {number} thread
	 * @param {number} first its first row in the timeline
	 */
	constructor(model, thread, first) {
		this.thread = thread;
		this.name = model.threadName(thread);
		this.tid = model.data.threads.tid[thread];
		this.first = this.end = first;
	}
}

/** @typedef {{name: string, lanes: Lane[]}} Pool */

export class Lanes {
	/** In the timeline's order. @type {Lane[]} */
	all = [];
	/** The samples that are a JVM's pauses. @type {number[]} */
	pauses = [];
	/** The longest waits that are not idle, the longest first. @type {number[]} */
	longest = [];
	/** For each code, whether a sample has it. */
	used = new Uint8Array(IDLE + 1);

	/** @param {Model} model */
	constructor(model) {
		const { running, codes } = classifyTotals(model);

		this.model = model;
		this.timeline = model.data.timeline;
		this.event = model.data.events[laneEvents(model)[0]].name;
		/** Without the module, waits are found by polling, which does not show how long each is. */
		this.isPolled = model.source.sampler === "perf";
		/** For each row of `totals`, whether its samples are on a CPU. */
		this.running = running;
		/** For each sample. */
		this.codes = new Uint8Array(this.timeline.count);
		const behind = this.#read(codes);
		this.byName = new Map(this.all.map((lane) => [lane.name, lane]));
		behind.forEach((weight, total) => {
			const waker = weight && this.wakerOf(total);
			if (waker)
				waker.rank += weight;
		});
		this.all.forEach((lane) => this.#index(lane));
		/** The pools, and the lanes in each, have the highest rank first. */
		this.pools = this.#groupInPools();
	}

	/**
	 * Divides the samples into lanes. Returns each total's time behind other threads.
	 * @param {Uint8Array} plainCodes
	 */
	#read(plainCodes) {
		const { model, codes, running } = this, { totals, threads, events, causes } = model.data;
		const { count, total, weight, cause, length } = this.timeline;
		const names = Array.from(threads.tid, (_, thread) => `${threads.pid[thread]} ${model.threadName(thread)}`);
		// A renamed thread has several rows in `threads`, of which one stands for all.
		const owners = new Map(names.map((name, thread) => [name, thread]));
		const owner = Int32Array.from(names, (name) => owners.get(name) ?? 0);
		const judged = Uint8Array.from(causes.flatMap((name) => [codeOfCause(name), codeOfCause(name, true)]));
		const pause = events.findIndex(({ name }) => name === "pause"), behind = new Float64Array(totals.count);
		const lock = codeOfCause("lock");
		let lane = new Lane(model, 0, 0), least = this.isPolled ? Infinity : 0;

		for (let i = 0; i < count; i++) {
			const row = total[i], code = codes[i] = plainCodes[row] && (cause[i] ? judged[cause[i]] : plainCodes[row]);
			if (!code) {
				if (totals.event[row] === pause)
					this.pauses.push(i);
				continue;
			}
			// Time goes back where two threads have the same name and ids, as in merged recordings.
			if (owner[totals.thread[row]] !== lane.thread || this.endOf(i) < this.endOf(lane.end - 1))
				this.all.push(lane = new Lane(model, owner[totals.thread[row]], i));
			lane.end = i + 1;
			this.used[code] = 1;
			if (code === IDLE)
				continue;
			lane.rank += weight[i];
			if (code > BEHIND || code === lock)
				behind[row] += weight[i];
			if (length[i] > least && !running[row] && this.longest.push(i) > 2 * LONGEST_WAITS)
				least = this.#trimLongest();
		}
		this.#trimLongest();
		return behind;
	}

	/** Returns the length that a further wait must exceed, if the list is full. */
	#trimLongest() {
		const { longest } = this;
		longest.sort((a, b) => this.lengthOf(b) - this.lengthOf(a) || a - b).splice(LONGEST_WAITS);
		return this.lengthOf(longest[longest.length - 1]);
	}

	/** @param {Lane} lane */
	#index(lane) {
		const earliest = lane.earliest = new Float64Array(Math.ceil((lane.end - lane.first) / BLOCK_SAMPLES));

		for (let block = earliest.length - 1, i = lane.end - 1, least = Infinity; block >= 0; block--) {
			for (; i >= lane.first + block * BLOCK_SAMPLES; i--)
				if (this.codes[i])
					least = Math.min(least, this.startOf(i));
			earliest[block] = least;
		}
	}

	/** @returns {Pool[]} */
	#groupInPools() {
		/** @type {Map<string, Lane[]>} */
		const pools = new Map();

		for (const lane of [...this.all].sort((a, b) => b.rank - a.rank || a.tid - b.tid)) {
			const name = this.model.poolName(lane.thread);
			if (!pools.get(name)?.push(lane))
				pools.set(name, [lane]);
		}
		return [...pools].map(([name, lanes]) => ({ name, lanes }));
	}

	/**
	 * The start of the time that a sample stands for. A CPU sample stands for the time before it.
	 * @param {number} sample
	 */
	startOf(sample) {
		const { time, length, weight } = this.timeline;
		return length[sample] ? time[sample] : time[sample] - weight[sample] / 1000;
	}

	/** @param {number} sample */
	endOf(sample) {
		return this.timeline.time[sample] + this.timeline.length[sample];
	}

	/**
	 * How long a wait itself took, without the short waits that it stands for.
	 * @param {number} sample
	 */
	lengthOf(sample) {
		return this.endOf(sample) - this.startOf(sample) - this.timeline.padding[sample];
	}

	/**
	 * @param {number} sample
	 * @returns {Span}
	 */
	spanOf(sample) {
		return [this.endOf(sample) - this.lengthOf(sample), this.endOf(sample)];
	}

	/** @param {number} sample */
	isRunning(sample) {
		return this.running[this.timeline.total[sample]] > 0;
	}

	/**
	 * @param {number} sample
	 * @param {string} key
	 */
	attributeOf(sample, key) {
		return this.model.attribute(this.model.data.totals.attributes[this.timeline.total[sample]], key);
	}

	/** @param {number} sample */
	laneOf(sample) {
		return this.codes[sample] ? this.all.find(({ first, end }) => sample >= first && sample < end) : undefined;
	}

	/**
	 * The lane of the thread that ended a total's waits, or else of the lock's holder.
	 * @param {number} total
	 */
	wakerOf(total) {
		const { model } = this, set = model.data.totals.attributes[total];
		return this.byName.get(model.attributeThread(set, "waker") || model.attributeThread(set, "holder"));
	}

	/**
	 * The range of a lane's samples outside which none overlaps a time: the first, and one past the last.
	 * @param {Lane} lane
	 * @param {Span} span
	 */
	samplesNear({ first, end, earliest }, [from, to]) {
		let low = first;
		for (let high = end; low < high;) {
			const middle = (low + high) >> 1;
			if (this.endOf(middle) <= from)
				low = middle + 1;
			else
				high = middle;
		}
		let block = Math.floor((low - first) / BLOCK_SAMPLES);
		while (earliest[block] < to)
			block++;
		return [low, Math.min(first + block * BLOCK_SAMPLES, end)];
	}

	/**
	 * Visits the samples of a lane that overlap a time, with the length of each overlap.
	 * @param {Lane} lane
	 * @param {Span} span
	 * @param {(sample: number, overlap: number) => void} visit
	 */
	forEachIn(lane, span, visit) {
		const [first, end] = this.samplesNear(lane, span);

		for (let i = first; i < end; i++) {
			const overlap = Math.min(this.endOf(i), span[1]) - Math.max(this.startOf(i), span[0]);
			if (this.codes[i] && overlap > 0)
				visit(i, overlap);
		}
	}

	/**
	 * The sample that stands out most in a time: the one that covers the most of it, and then the
	 * longest. An idle wait is chosen only if there is nothing else. Returns -1 if there is none.
	 * @param {Lane[]} lanes
	 * @param {Span} span
	 */
	mainSample(lanes, span) {
		let best = -1, most = [0, 0, 0];

		for (const lane of lanes)
			this.forEachIn(lane, span, (sample, overlap) => {
				const merit = [Number(this.codes[sample] !== IDLE), overlap, this.lengthOf(sample)];
				if ((merit[0] - most[0] || merit[1] - most[1] || merit[2] - most[2]) > 0)
					[best, most] = [sample, merit];
			});
		return best;
	}
}
