// The line to "planke hook opencode", which makes every decision.

import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

const program: string = "planke"
const sandbox: boolean = true
const protocol = 1

export type Input = Record<string, unknown>
export type Reply = "once" | "always" | "reject"

export interface Call {
  version: 1 | 2
  directory: string
  /** The call's session and those above it, innermost first. */
  sessions: string[]
  agent: string | undefined
  via: string | undefined
  tool: string
  input: Input
  /** Whether OpenCode can be made to prompt for this call. */
  canPrompt: boolean
  /** The shell that V1 is set to use. */
  shell?: string | undefined
}

export interface Verdict {
  action?: "allow" | "ask" | "deny"
  message?: string
  /** For the user rather than the model. */
  warning?: string
  /** The checks of OpenCode's own that planke has made too: "*", a permission, or none. */
  covers?: string
  /** For an ask: what to put to the user, and what "always" grants. */
  permission?: string
  subjects?: string[]
  always?: string[]
  /** The shell that runs commands, and what it needs to know of this call. */
  shell?: string
  env?: Record<string, string>
  /** After a call: the texts of its result, masked. The message is then a notice for the model. */
  texts?: string[]
}

let send: ((line: string) => void) | undefined
let lastID = 0
const waiting = new Map<number, (verdict: Verdict) => void>()

/** Starts planke. When it ends, what waits is denied, and the next request starts it again. */
function start(): (line: string) => void {
  const child = spawn(program, ["hook", "opencode"], { cwd: "/", detached: true })
  const write = (line: string): void => void child.stdin.write(line)
  let complaint = ""
  const fail = (cause: string): void => {
    if (send !== write) return
    send = undefined
    child.kill()
    const message = `planke is not running (${complaint.trim() || cause}), so this call is blocked. ` +
      "Try it once more, then ask the user to run: planke doctor"
    for (const resolve of waiting.values()) resolve({ action: "deny", message })
    waiting.clear()
  }
  child.on("error", (error) => fail(error.message))
  child.on("close", (status, signal) => fail(signal ?? `exit status ${status}`))
  child.stdin.on("error", () => {}) // "close" follows
  child.stderr.on("data", (text: Buffer) => (complaint ||= String(text).slice(0, 300)))
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const verdict: Verdict & { id: number } = JSON.parse(line)
      waiting.get(verdict.id)?.(verdict)
      waiting.delete(verdict.id)
    } catch {
      fail("its answer is not JSON")
    }
  })
  child.unref()
  return write
}

function request(id: number, body: object): Promise<Verdict> {
  return new Promise((resolve) => {
    send ??= start()
    send(JSON.stringify({ protocol, sandbox, results: true, id, ...body }) + "\n")
    waiting.set(id, resolve)
  })
}

function notify(id: number, body: object): void {
  send?.(JSON.stringify({ protocol, id, ...body }) + "\n")
}

/** Returns what holds for a whole folder: the stand-in for its shell. */
export function open(directory: string, shell: string | undefined): Promise<Verdict> {
  return request(++lastID, { op: "open", directory, shell })
}

/** The kinds of a result's parts, and images. */
const notText = /^(text|image|file)$|^data:image\//

/** Returns a copy of a JSON value in which change has replaced each text. */
function mapTexts<T>(value: T, change: (text: string) => string): T {
  const visit = (inner: unknown): unknown => {
    if (typeof inner === "string") return notText.test(inner) ? inner : change(inner)
    if (Array.isArray(inner)) return inner.map(visit)
    if (!inner || Object.getPrototypeOf(inner) !== Object.prototype) return inner
    return Object.fromEntries(Object.entries(inner).map(([key, field]) => [key, visit(field)]))
  }
  return visit(value) as T
}

/** A Ticket follows one call from its decision to its end. */
export class Ticket {
  readonly id: number = ++lastID
  verdict: Verdict = {}
  /** Set while OpenCode has yet to raise the prompt for an ask. */
  owesPrompt = false
  #prompted = false
  /** The call, from when it may run until planke is told that it has. */
  #call: Call | undefined

  /** Throws what the model is told, unless the call may run or the user is to be asked. */
  async decide(call: Call): Promise<void> {
    this.verdict = await request(this.id, { op: "decide", ...call })
    this.owesPrompt = this.verdict.action === "ask"
    if (this.verdict.action !== "allow" && !this.owesPrompt) throw new Error(this.verdict.message)
    this.#call = { ...call, input: { ...call.input } }
  }

  /** Tells planke that the call has run, and returns its result masked, with a notice for the model. */
  async finish<T>(result: T): Promise<{ masked: T; notice: string }> {
    const call = this.#call
    this.#call = undefined
    if (!call) return { masked: result, notice: "" }
    const texts: string[] = []
    mapTexts(result, (text) => (texts.push(text), text))
    const verdict = await request(++lastID, { op: "finish", ...call, texts })
    if (verdict.action !== "allow") {
      const withheld = `The call has run, but its result cannot be checked for secrets. ${verdict.message}`
      return { masked: mapTexts(result, () => withheld), notice: "" }
    }
    const masked = (verdict.texts ?? []).values()
    return { masked: mapTexts(result, () => masked.next().value ?? ""), notice: verdict.message ?? "" }
  }

  /** Reports whether planke's verdict stands for OpenCode's own check of a permission. */
  covers(permission: string): boolean {
    return this.verdict.covers === "*" || this.verdict.covers === permission
  }

  prompted(): void {
    this.owesPrompt = false
    this.#prompted = true
  }

  answer(reply: Reply): void {
    notify(this.id, { op: "answer", reply })
  }

  /** Ends a call, and takes back an ask that nobody has to answer any more. */
  end(): void {
    void this.finish(undefined)
    if (this.verdict.action !== "allow" && !this.#prompted) notify(this.id, { op: "drop" })
  }
}

/** Returns a function that lists a session and those above it, innermost first. */
export function ancestry(parentOf: (id: string) => Promise<string | undefined>): (id: string) => Promise<string[]> {
  const known = new Map<string, string[]>()
  return async function sessions(id: string): Promise<string[]> {
    let list = known.get(id)
    if (!list) {
      const parent = await parentOf(id)
      list = parent ? [id, ...(await sessions(parent))] : [id]
      known.set(id, list)
    }
    return list
  }
}
