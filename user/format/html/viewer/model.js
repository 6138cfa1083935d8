// SPDX-License-Identifier: MIT
// The profile as the viewer sees it. Frames are one function if they have the
// same name and the same family of code, such as managed, native or kernel.

/** @import { Data } from "./data.js" */

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} colour
 * @property {string} family a group of kinds; frames with the same name and
 *     family are one function
 * @property {string} fold the toolbar's fold button that hides or merges frames
 *     of this kind, or "" if there is none
 */

/** @type {Record<string, Kind>} */
export const KINDS = {
	"jit": { title: "JIT-compiled", colour: "jit", family: "managed", fold: "" },
	"inlined": { title: "Inlined", colour: "inlined", family: "managed", fold: "inlined" },
	"c1": { title: "C1-compiled", colour: "c1", family: "managed", fold: "" },
	"interpreted": { title: "Interpreted", colour: "interpreted", family: "managed", fold: "" },
	"native": { title: "Native", colour: "native", family: "native", fold: "native" },
	"inlined-native": { title: "Inlined", colour: "inlined", family: "native", fold: "inlined" },
	"stub": { title: "Native", colour: "native", family: "native", fold: "native" },
	"kernel": { title: "Kernel", colour: "kernel", family: "kernel", fold: "kernel" },
	"inlined-kernel": { title: "Kernel", colour: "kernel", family: "kernel", fold: "kernel" },
	"marker": { title: "Not code", colour: "marker", family: "marker", fold: "" },
};

/**
 * A slow operation, from the JSON of "kcollect report --view slow". `start` is in ns from the start
 * of the recording.
 * @typedef {{cause: string, ms: number, object?: string, stack?: string[],
 *     waited_for?: {thread: string, tid: number}}} OperationPart
 * @typedef {OperationPart & {tid: number, thread: string, start: number,
 *     truncated?: boolean, parts?: OperationPart[]}} Operation
 */

const KEY_RADIX = 36;

class Func {
	/**
	 * @param {string} name
	 * @param {Kind} kind the kind of the function's first frame
	 * @param {number} hash
	 */
	constructor(name, kind, hash) {
		this.name = name;
		this.kind = kind;
		this.hash = hash;
	}

	/**
	 * Identifies the function in the URL. It is a hash of the name and
	 * family, so it is also valid in the pages of other profiles.
	 */
	get key() {
		return this.hash.toString(KEY_RADIX);
	}
}

/**
 * @param {string} text
 * @param {number} hash the hash of any preceding text, to continue from
 */
function hashText(text, hash = 0x811c9dc5) {
	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return hash;
}

export class Model {
	/** Function 0 and frame 0 are the root, above all stacks. @type {Func[]} */
	functions = [];
	/** @type {Map<number, number>} */
	#functionByHash = new Map();
	/** For each frame, its function. @type {number[]} */
	frameFunction = [];
	/** @type {Kind[]} */
	frameKind = [];
	/** @type {Map<string, number>} */
	#madeFrames = new Map();

	/** @param {Data} data */
	constructor(data) {
		const { frames, strings, kinds } = data;

		this.data = data;
		this.isDiff = data.sources.length > 1;
		this.source = data.sources[data.sources.length - 1];
		/** The timeline's length, in microseconds. */
		this.end = Math.max(this.source.duration, data.end);
		/** @type {import("./findings.js").Report | null} */
		this.report = JSON.parse(data.findings || "null");
		/** @type {Operation[]} */
		this.operations = JSON.parse(data.operations || "{}").operations ?? [];
		for (let frame = 0; frame < frames.count; frame++) {
			const kind = KINDS[kinds[frames.kind[frame]]] ?? KINDS.native;

			this.frameFunction.push(this.#intern(strings[frames.name[frame]], kind));
			this.frameKind.push(kind);
		}
	}

	/** @param {string} key */
	functionWithKey(key) {
		return this.#functionByHash.get(parseInt(key, KEY_RADIX));
	}

	/**
	 * @param {string} name
	 * @param {Kind} kind
	 */
	#intern(name, kind) {
		for (let hash = hashText(name, hashText(kind.family)) >>> 2; ; hash++) {
			const id = this.#functionByHash.get(hash);
			if (id === undefined) {
				this.#functionByHash.set(hash, this.functions.length);
				return this.functions.push(new Func(name, kind, hash)) - 1;
			}
			const other = this.functions[id];
			if (id && other.name === name && other.kind.family === kind.family)
				return id;
		}
	}

	/**
	 * Adds a synthetic frame, such as a thread's root, or finds it if it exists.
	 *
	 * @param {string} name
	 *
	 * @param {Kind} kind
	 */
	makeFrame(name, kind) {
		let frame = this.#madeFrames.get(kind.family + name);
		if (frame === undefined) {
			frame = this.frameKind.push(kind) - 1;
			this.frameFunction.push(this.#intern(name, kind));
			this.#madeFrames.set(kind.family + name, frame);
		}
		return frame;
	}

	/**
	 * "FILE:LINE", or as much of it as is known.
	 * @param {number} frame
	 */
	sourceLine(frame) {
		const { frames, strings } = this.data;
		const file = strings[frames.file[frame]] ?? "";
		const line = frames.line[frame];
		return !line ? file : file ? `${file}:${line}` : `line ${line}`;
	}

	/** @param {number} frame */
	binary(frame) {
		return this.data.strings[this.data.frames.binary[frame]] ?? "";
	}

	/** @param {number} thread */
	threadName(thread) {
		const { threads, strings } = this.data;
		const name = strings[threads.name[thread]];
		return threads.tid[thread] ? `${name} tid=${threads.tid[thread]}`.trim() : name;
	}

	/** @param {number} thread */
	poolName(thread) {
		return this.data.strings[this.data.threads.pool[thread]];
	}

	/**
	 * @param {number} thread
	 * @param {string} filter
	 */
	threadPasses(thread, filter) {
		return !filter || filter === `pool:${this.poolName(thread)}` ||
			filter === `thread:${this.threadName(thread)}`;
	}

	/**
	 * Returns the row of the table `data.attributes` that holds `key` in a set of attributes, or
	 * -1. A set is a linked list of that table's rows.
	 *
	 * @param {number} set the first row of the list
	 * @param {string} key
	 */
	#findAttribute(set, key) {
		const { attributes, strings } = this.data;
		while (attributes.key[set] && strings[attributes.key[set]] !== key)
			set = attributes.rest[set];
		return attributes.key[set] ? set : -1;
	}

	/**
	 * @param {number} set
	 * @param {string} key
	 */
	attribute(set, key) {
		return this.data.strings[this.data.attributes.text[this.#findAttribute(set, key)] ?? 0];
	}

	/**
	 * The threadName() of a thread that an attribute names, or "".
	 * @param {number} set
	 * @param {string} key
	 */
	attributeThread(set, key) {
		return this.attribute(set, key).replace(/^\[|\]$/g, "").trim();
	}

	/**
	 * @param {number} set
	 * @param {string} key
	 */
	attributeStack(set, key) {
		return this.data.attributes.stack[this.#findAttribute(set, key)] ?? 0;
	}
}
