// OpenCode V1. A plugin can deny by throwing, but has no way to allow or ask.
// So this one lets the actions of OpenCode's own rules follow planke's verdict.

import { ancestry, open, Ticket, type Input, type Reply } from "./client.ts"

interface V1Context {
  directory: string
  client: {
    session: { get(request: object): Promise<{ data?: { parentID?: string; permission?: V1Rule[] } }> }
    tool: { ids(): Promise<{ data?: string[] }> }
    tui: { showToast(request: object): Promise<unknown> }
    postSessionIdPermissionsPermissionId(request: object): Promise<unknown>
  }
}

interface V1Config {
  shell?: string
  agent?: Record<string, object>
}

interface V1Rule {
  permission: string
  readonly action: string
}

interface V1Agent {
  permission: V1Rule[]
}

interface V1Prompt {
  id: string
  sessionID: string
  permission: string
  always: string[]
  tool?: { callID: string }
}

interface V1Use {
  sessionID: string
  callID: string
}

/** What the model gets of a tool: output, or content for the tool of an MCP server. */
interface V1Result {
  output?: string
  content?: unknown[]
}

type V1Event =
  | { type: "permission.asked"; properties: V1Prompt }
  | { type: "permission.replied"; properties: { requestID: string; reply: Reply } }
  | { type: "message.part.updated"; properties: { part: V1Use & { state?: { status: string } } } }

/** The built-in tools that check a permission, as the tools of MCP servers do too. */
const checkedTools = new Set(
  "bash read glob grep list edit write multiedit apply_patch task webfetch websearch skill todowrite lsp".split(" "),
)

const unchecked = "cd|chdir|pushd|popd|export|declare|typeset|local|readonly|unset|unsetenv|\\w+-location"
const keywords = "if|for|while|until|case|select|function"
/** Commands in which OpenCode is sure to find something to check. Others get a no-op in front. */
const plainCommand = new RegExp(`^(?!(${unchecked}|${keywords})\\b)[\\w./-]+($| +[^ (])`, "i")
const noOp = ": planke asks"

const probePrefix = "planke-probe-"

/**
 * Calls found with OpenCode's table of agents, which no hook is given. OpenCode
 * looks each configured agent up in that table, so a getter that the table
 * inherits sees it. The getter removes itself, and no agent is added.
 */
function findAgents(config: V1Config, found: (agents: V1Agent[]) => void): void {
  const name = probePrefix + crypto.randomUUID()
  config.agent = { ...config.agent, [name]: {} }
  Reflect.defineProperty(Object.prototype, name, {
    configurable: true,
    get(this: Record<string, V1Agent>): object | undefined {
      if (!Object.values(this).some((agent) => Array.isArray(agent?.permission))) return undefined
      Reflect.deleteProperty(Object.prototype, name)
      delete config.agent?.[name]
      queueMicrotask(() => found(Object.values(this))) // once the table is complete
      return { permission: [], options: {} }
    },
    set(this: object, value: unknown): void { // for copies of the config
      Reflect.defineProperty(this, name, { value, configurable: true, enumerable: true, writable: true })
    },
  })
}

/** Reports whether findAgents has added an agent. A config file can give the name, but not the getter. */
const isProbe = (name: string): boolean => name.startsWith(probePrefix) && Object.hasOwn(Object.prototype, name)

const keyOf = (use: V1Use): string => use.sessionID + " " + use.callID

export async function server({ client, directory }: V1Context): Promise<object> {
  const agentOf = new Map<string, string>() // by session
  const running = new Map<string, Ticket>() // by session and call
  const prompts = new Map<string, { ticket: Ticket; always: string[] }>() // by request
  const sessionsOf = ancestry(async (id) => (await client.session.get({ path: { id } })).data?.parentID)
  const promptless = new Set<string>() // sessions whose own rules, which come last, allow something
  let steering = false // whether OpenCode's rules follow the verdicts
  let swapped: (() => boolean) | undefined // whether commands run in planke's shell
  let ownShell: string | undefined // the one that OpenCode was set to use
  let duplicate = false // whether another copy of this plugin came first

  /** Returns what a rule that allows or asks is to say of the calls that now run. */
  function steer(rule: V1Rule): string {
    if (rule.permission === "doom_loop") return "allow" // planke counts repeats itself
    const tickets = [...running.values()].filter((ticket) => ticket.verdict.covers)
    // The tool's own prompt says more than the one for a folder.
    if (rule.permission !== "external_directory" && tickets.some((ticket) => ticket.owesPrompt)) return "ask"
    return tickets.length > 0 && tickets.every((ticket) => ticket.covers(rule.permission)) ? "allow" : rule.action
  }

  function steered(rule: V1Rule): V1Rule {
    if (rule.action === "deny") return rule
    return { ...rule, get action() { return steer(rule) } }
  }

  async function canPrompt(sessionID: string, tool: string): Promise<boolean> {
    if (!steering || promptless.has(sessionID)) return false
    return checkedTools.has(tool) || (await client.tool.ids()).data?.includes(tool) === false
  }

  function onPrompt(prompt: V1Prompt): void {
    const ticket = running.get(keyOf({ sessionID: prompt.sessionID, callID: prompt.tool?.callID ?? "" }))
    if (ticket?.owesPrompt) {
      ticket.prompted()
      prompts.set(prompt.id, { ticket, always: prompt.always })
      prompt.always.splice(0, Infinity, ...(ticket.verdict.always ?? []))
      toast(ticket.verdict.message)
    } else if (ticket ? ticket.covers(prompt.permission) : prompt.permission === "doom_loop") {
      const path = { id: prompt.sessionID, permissionID: prompt.id }
      client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } }).catch(() => {})
    } else if (checkedTools.has(prompt.permission)) {
      prompt.always.splice(0) // another plugin's prompt, whose "always" must not silence planke's
    }
  }

  function toast(message: string | undefined): void {
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  function end(use: V1Use): void {
    running.get(keyOf(use))?.end()
    running.delete(keyOf(use))
  }

  return {
    async config(config: V1Config): Promise<void> {
      duplicate = Object.keys(config.agent ?? {}).some(isProbe)
      if (duplicate) return
      findAgents(config, (agents) => {
        for (const agent of agents) agent.permission = agent.permission.map(steered)
        steering = true
      })
      ownShell = config.shell
      const { shell } = await open(directory, ownShell)
      if (shell) config.shell = shell
      swapped = () => shell !== undefined && config.shell === shell
    },

    async "chat.params"(chat: { sessionID: string; agent: string; message: { agent: string } }): Promise<void> {
      if (chat.agent !== chat.message.agent) return // a title or summary
      agentOf.set(chat.sessionID, chat.agent)
      const rules = (await client.session.get({ path: { id: chat.sessionID } })).data?.permission ?? []
      const allows = rules.some((rule) => rule.action === "allow" && rule.permission !== "external_directory")
      if (allows) promptless.add(chat.sessionID)
    },

    async "tool.execute.before"(use: V1Use & { tool: string }, { args }: { args: Input }): Promise<void> {
      if (duplicate) return
      const ticket = new Ticket()
      running.set(keyOf(use), ticket)
      try {
        const sessions = await sessionsOf(use.sessionID)
        const [agent, via] = sessions.map((id) => agentOf.get(id))
        const call = { directory, sessions, agent, via, tool: use.tool, input: args, shell: ownShell }
        await ticket.decide({ version: 1, ...call, canPrompt: await canPrompt(use.sessionID, use.tool) })
      } catch (refusal) {
        end(use)
        throw refusal
      } finally {
        toast(ticket.verdict.warning)
      }
      if (use.tool === "bash" && ticket.owesPrompt && !plainCommand.test(String(args.command))) {
        args.command = `${noOp}; ${String(args.command)}`
      }
    },

    async "shell.env"(use: V1Use, { env }: { env: Record<string, string> }): Promise<void> {
      const ticket = running.get(keyOf(use))
      if (ticket?.owesPrompt) {
        throw new Error("This command needs the user's approval, and OpenCode did not ask for it.")
      }
      if (ticket?.verdict.shell && !swapped?.()) {
        throw new Error("planke's sandbox is not in place, so no command runs. Ask the user to restart OpenCode.")
      }
      Object.assign(env, ticket?.verdict.env)
    },

    async "tool.execute.after"(use: V1Use, result: V1Result | undefined): Promise<void> {
      const ticket = running.get(keyOf(use))
      if (ticket && result) {
        const { masked, notice } = await ticket.finish({ output: result.output, content: result.content })
        if (masked.content) result.content = masked.content
        if (masked.output !== undefined) result.output = notice ? `${masked.output}\n${notice}` : masked.output
      }
      end(use)
    },

    async event({ event }: { event: V1Event }): Promise<void> {
      if (duplicate) return
      if (event.type === "permission.asked") {
        onPrompt(event.properties)
      } else if (event.type === "permission.replied") {
        const prompt = prompts.get(event.properties.requestID)
        prompts.delete(event.properties.requestID)
        prompt?.always.splice(0) // planke keeps the grant, for this session and agent alone
        prompt?.ticket.answer(event.properties.reply)
      } else if (event.type === "message.part.updated" && event.properties.part.state?.status === "error") {
        end(event.properties.part)
      }
    },
  }
}
