// The links between the two views of an agent's page.

import { followLink } from "./clicks.js"
import { el } from "./dom.js"

const VIEWS = { Conversation: {}, Changes: { view: "changes" } }

export function agentTabs(id, current) {
  const tab = ([name, query]) => {
    const href = `/agent?${new URLSearchParams({ id, ...query })}`
    return Object.assign(el("a", { href, "aria-current": name === current ? "page" : null }, name), {
      // Each view draws its own links, so one that arrives during a press would swallow the click.
      onmousedown: followLink,
      onclick: (event) => followLink(event, event.detail > 0),
    })
  }
  return el("nav", { class: "agent-tabs", "aria-label": "Views of this agent" }, ...Object.entries(VIEWS).map(tab))
}

// The tabs as a component of their own, for a view that has nothing else to draw.
export default function ({ parentElement, data: [id, current] }) {
  parentElement.querySelector("nav")?.remove()
  parentElement.append(agentTabs(id, current))
}
