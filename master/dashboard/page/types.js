// What the master answers, for the type checker. lib/protocol/views.h and tuning.h explain the
// fields. No browser loads this file.

/** @typedef {"idle" | "busy" | "owned" | "lost"} SlaveState */
/** @typedef {"queued" | "running" | "done" | "failed" | "cancelled"} JobState */

/** @typedef {{user: string, role: string, release: string, now_at: number}} Session */

/**
 * @typedef {{
 *   name: string, state: SlaveState, slots: number, used: number, dedicated: boolean,
 *   addresses: ?string, owner_sign: ?string, sandbox: ?string, os: ?string, arch: ?string,
 *   release: ?string, memory: number, disk: number, speed: number, load: number,
 *   kb_per_s: number, benched_s: number, labels: string[],
 * }} Slave
 */

/** @typedef {{cause: string, count: number, first_task: number}} Failure */

/**
 * @typedef {{
 *   id: number, state: JobState, name: string, user: string, reason: ?string, attempt: number,
 *   submitted_at: number, started_at: number, ended_at: number, cpu_ms: number,
 *   tasks: Record<JobState | "total", number>, failures: Failure[],
 *   ranks: {rank: number, slave: ?string, state: JobState}[],
 * }} Job
 */

/**
 * @typedef {{
 *   task: number, state: JobState, attempt: number, slave: ?string, reason: ?string,
 *   run_ms: number,
 * }} Task
 */

/** @typedef {{compute_us: number, wait_us: number, iterations: number}} Point */
/** @typedef {Point & {rank: number, slave: string, history: Point[]}} RankProfile */

/**
 * @typedef {{
 *   rank: number, serial: number, level: "lpa" | "pa" | "ma", name: string, from: string,
 *   to: string, reason: string, iteration: number, at_ms: number, before_ns: number,
 *   after_ns: number,
 * }} Decision
 */

/** @typedef {{slowest_slave: ?string, ranks: RankProfile[], decisions: Decision[]}} Profile */

/**
 * @typedef {{
 *   more: boolean, reasons: string[], slaves: Slave[], jobs: Job[], tasks: Task[],
 *   logs: {attempt: number, text: {offset: number, base64: string}}[], next: {task: number},
 *   profiles: Profile[],
 * }} Reply
 */

export {};
