// OpenCode V2, which lets a plugin settle its checks and raise prompts.

import { ancestry, Ticket, type Input, type Reply } from "./client.ts"

interface V2Use {
  tool: string
  input: Input
  agent: string
  sessionID: string
  messageID: string
  id: string
}

interface V2Used extends V2Use {
  result?: { output?: unknown; content?: string | object[] }
  error?: { message: string }
}

interface V2Check {
  sessionID: string
  resources?: string[]
  action: string
  effect: string
  message?: string | undefined
  metadata?: { planke?: number; method?: string }
  source?: { id: string }
}

interface V2Shell {
  command: string
  shell: string
  env: Record<string, string>
}

type V2Event =
  | { type: "permission.asked"; data: V2Check & { id: string } }
  | { type: "permission.replied"; data: { requestID: string; reply: Reply } }
  | { type: "session.tool.failed"; data: { sessionID: string; id: string } }

type V2Hook<T> = { hook(name: string, run: (value: T) => unknown): Promise<unknown> }

interface V2Context {
  location: { directory: string }
  tool?: V2Hook<V2Used>
  shell: V2Hook<V2Shell>
  permission: V2Hook<V2Check> & { assert(check: object): Promise<void>; reply(reply: object): Promise<void> }
  session: { get(request: object): Promise<{ parentID?: string; agent?: string }> }
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<V2Event> }
}

interface V2Call {
  use: V2Use
  ticket: Ticket
  /** The request that waits for the user's reply. */
  prompt?: string
  /** Set while a command may run and its shell has yet to start. */
  starting?: boolean
}

/** Tools whose own prompt shows the change. For any other, planke raises the prompt. */
const editTools = new Set(["edit", "write", "patch"])

const isFrom = ({ use }: V2Call, sessionID: string, id: string | undefined): boolean =>
  use.sessionID === sessionID && use.id === id

function withNotice(content: string | object[], notice: string): string | object[] {
  if (!notice) return content
  return typeof content === "string" ? `${content}\n${notice}` : [...content, { type: "text", text: notice }]
}

export async function setup(ctx: V2Context): Promise<(() => void) | undefined> {
  if (!ctx.tool?.hook) return undefined // V1 tries this entry point too
  const { directory } = ctx.location
  const agentOf = new Map<string, string>() // by session
  const running = new Set<V2Call>() // the calls of one script share an id
  const asked: V2Call[] = [] // until the reply, which may come after the call's end
  const sessionsOf = ancestry(async (sessionID) => {
    const { parentID, agent } = await ctx.session.get({ sessionID })
    if (agent && !agentOf.has(sessionID)) agentOf.set(sessionID, agent) // a caller that has used no tool yet
    return parentID
  })

  function end(call: V2Call | undefined): void {
    if (call && running.delete(call)) call.ticket.end()
  }

  async function prompt(call: V2Call): Promise<void> {
    const { use: { sessionID, agent, messageID, id }, ticket } = call
    const { permission, subjects, always = [] } = ticket.verdict
    await ctx.permission.assert({
      sessionID, agent, action: permission, resources: subjects, save: always,
      source: { type: "tool", messageID, id }, metadata: { planke: ticket.id },
    })
  }

  /** Throws what the model is told, unless the call may run. */
  async function begin(use: V2Use): Promise<V2Call> {
    const call: V2Call = { use, ticket: new Ticket() }
    running.add(call)
    agentOf.set(use.sessionID, use.agent)
    try {
      const sessions = await sessionsOf(use.sessionID)
      const [agent, via] = sessions.map((id) => agentOf.get(id))
      const { tool, input } = use
      await call.ticket.decide({ version: 2, directory, sessions, agent, via, tool, input, canPrompt: true })
      if (call.ticket.owesPrompt && !editTools.has(tool)) await prompt(call)
      call.starting = call.ticket.verdict.shell !== undefined
      return call
    } catch (refusal) {
      end(call)
      throw refusal
    }
  }

  /** Judges a script's fetch, which is no tool and shows only as a check, as a use of webfetch. */
  async function judgeFetch(script: V2Use, check: V2Check): Promise<void> {
    try {
      end(await begin({ ...script, tool: "webfetch", input: { url: check.resources?.[0] } }))
      check.effect = "allow"
    } catch (refusal) {
      Object.assign(check, { effect: "deny", message: refusal instanceof Error ? refusal.message : String(refusal) })
    }
  }

  await ctx.tool.hook("execute.before", async (use) => void (await begin(use)))

  await ctx.tool.hook("execute.after", async ({ sessionID, id, tool, input, result, error }) => {
    // The calls of one script share an id, and can end in any order.
    const calls = [...running].filter((call) => isFrom(call, sessionID, id) && call.use.tool === tool)
    const call = calls.find(({ use }) => JSON.stringify(use.input) === JSON.stringify(input)) ?? calls[0]
    if (!call || !running.delete(call)) return
    const { masked, notice } = await call.ticket.finish([result?.output, result?.content, error?.message] as const)
    const [output, content, message] = masked
    call.ticket.end()
    if (error && message) error.message = notice ? `${message}\n${notice}` : message
    if (!result) return
    if (output !== undefined) result.output = output
    if (content !== undefined) result.content = withNotice(content, notice)
  })

  await ctx.permission.hook("evaluate", async (check) => {
    const calls = [...running].filter((call) => isFrom(call, check.sessionID, check.source?.id))
    const script = calls.find(({ use }) => use.tool === "execute")
    if (script && check.action === "webfetch" && check.metadata?.method) return judgeFetch(script.use, check)
    const asking = calls.find(({ use, ticket }) => ticket.verdict.action === "ask" &&
      (editTools.has(use.tool) ? check.action === "edit" : check.metadata?.planke === ticket.id))
    if (asking) {
      if (asking.ticket.owesPrompt) asked.push(asking) // else OpenCode looks at an open prompt again
      asking.ticket.prompted()
      Object.assign(check, { effect: "ask", message: asking.ticket.verdict.message })
    } else if (calls.some(({ ticket }) => ticket.covers(check.action))) {
      check.effect = "allow"
    }
  })

  await ctx.shell.hook("create.before", (run) => {
    const starting = [...running].filter((call) => call.starting)
    const exact = starting.find(({ use }) => use.input.command === run.command)
    if (exact) exact.starting = false
    // Another plugin may have rewritten the command. With no call about to start, it is the user's own.
    const { shell, env } = (exact ?? starting[0])?.ticket.verdict ?? {}
    if (!shell) return
    Object.assign(run.env, env, { PLANKE_SHELL: run.shell })
    run.shell = shell
  })

  function onEvent({ type, data }: V2Event): void {
    if (type === "permission.asked") {
      const call = asked.find((c) => !c.prompt && isFrom(c, data.sessionID, data.source?.id))
      if (call) call.prompt = data.id
    } else if (type === "permission.replied") {
      const i = asked.findIndex((call) => call.prompt === data.requestID)
      if (i >= 0) asked.splice(i, 1)[0]?.ticket.answer(data.reply)
    } else if (type === "session.tool.failed") {
      const { sessionID, id } = data
      for (const call of running) if (isFrom(call, sessionID, id)) end(call)
      // A prompt that planke raised would outlive an interrupted call.
      for (const { prompt: requestID } of asked.filter((call) => isFrom(call, sessionID, id))) {
        const rejection = { sessionID, requestID, decision: "reject", message: "The call has ended." }
        ctx.permission.reply(rejection).catch(() => {})
      }
    }
  }

  const stop = new AbortController()
  void (async (): Promise<void> => {
    for await (const event of ctx.event.subscribe({ signal: stop.signal })) onEvent(event)
  })().catch(() => {})
  return () => stop.abort()
}
