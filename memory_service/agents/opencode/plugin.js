// Written by `memory-service connect opencode`, and removed by `memory-service disconnect opencode`.
// It hands each prompt, tool call and answer to `memory-hook`, and adds the context that comes back.
import { spawnSync } from "node:child_process"

const SETTINGS = {}

export const MemoryService = async ({ directory }) => {
  const parents = new Map() // the session in which each sub-agent works
  const sources = new Map() // why a session is owed a briefing; null once it has had one
  const unfinished = new Map() // the parts of each message that the model is still writing

  // It waits, so that events keep their order and the last is stored before `opencode run` exits.
  function send(name, session, fields) {
    const [hook] = SETTINGS.hooks[name]
    const payload = {
      hook_event_name: name,
      session_id: parents.get(session) ?? session,
      is_sub_agent: parents.has(session),
      cwd: directory,
      ...fields,
    }
    try {
      const options = { shell: true, input: JSON.stringify(payload), encoding: "utf8", timeout: hook.timeout * 1000 }
      return JSON.parse(spawnSync(hook.command, options).stdout).hookSpecificOutput?.additionalContext
    } catch {
      return undefined // the session goes on without its memory
    }
  }

  function onMessage(info) {
    if (info.role !== "assistant") return
    const parts = unfinished.get(info.id)
    if (!info.time?.completed) return void unfinished.set(info.id, parts ?? new Map())
    unfinished.delete(info.id)
    if (!parts || info.finish === "tool-calls") return
    send("message.completed", info.sessionID, { info, parts: [...parts.values()] })
  }

  function onPart(part) {
    const parts = unfinished.get(part.messageID)
    parts?.set(part.id, part.type === "text" ? part : { type: part.type })
    if (parts && ["completed", "error"].includes(part.state?.status)) send("tool.completed", part.sessionID, { part })
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID) || !parts.length) return
      const source = sources.has(sessionID) ? sources.get(sessionID) : "resume"
      sources.set(sessionID, null)
      const briefing = source && send("session.start", sessionID, { source })
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const related = send("chat.message", sessionID, { info: message, parts: typed })
      const text = [briefing, related].filter(Boolean).join("\n\n")
      const id = `${parts.at(-1).id}m` // parts are shown in the order of their ids
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {}
      if (type === "session.created") sources.set(info.id, "startup")
      if (type === "session.compacted") sources.set(sessionID, "compact")
      const parent = type.startsWith("session.") && info?.parentID
      if (parent) parents.set(info.id, parents.get(parent) ?? parent)
      if (type === "message.updated") onMessage(info)
      if (type === "message.part.updated") onPart(part)
    },
  }
}
