// Draws an agent's conversation from paseo_ops/views/conversation.py. Only a passage's `html`, which was
// sanitized there, is inserted as HTML.

import { agentTabs } from "./agent_tabs.js"
import { age, badge, el, icon, refreshAges } from "./dom.js"
import { watch } from "./feed.js"
import { keepDrafts } from "./reply_box.js"

const NEAR_THE_END_PX = 40
const MAX_KEPT_AT_THE_END = 600

function draw(passage) {
  const { id, kind, label, subject, html, folds, rest } = passage
  const words = [
    passage.icon && icon(passage.icon),
    kind === "outcome" && badge(passage.badge),
    label && el("span", { class: "name" }, label),
    kind !== "outcome" && badge(passage.badge),
    subject && el("span", { class: "subject" }, subject),
    age(passage.at),
  ]
  const head = folds
    ? el("button", { class: "head", "data-fold": id, "aria-expanded": html != null }, ...words)
    : words.some(Boolean) && el("div", { class: "head" }, ...words)
  const body = html && Object.assign(el("div", { class: "markup" }), { innerHTML: html })
  const more = rest && el("button", { class: "button", "data-whole": id }, rest)
  return el("article", { class: `passage is-${kind}` }, head, body, more)
}

// Leaves alone the paragraphs that have not changed, so that a selection survives while a reply grows.
function redraw(element, fresh) {
  const [old, body] = [element, fresh].map((each) => each.querySelector(".markup"))
  if (old && body && element.matches(".is-reply") && element.children.length === fresh.children.length) {
    const blocks = [...body.childNodes]
    const same = blocks.findIndex((block, place) => !block.isEqualNode(old.childNodes[place] ?? null))
    const kept = same < 0 ? blocks.length : same
    while (old.childNodes.length > kept) old.lastChild.remove()
    old.append(...blocks.slice(kept))
    if (body.nextSibling) old.nextSibling.replaceWith(body.nextSibling)
  } else {
    const focused = element.contains(element.getRootNode().activeElement)
    element.className = fresh.className
    element.replaceChildren(...fresh.children)
    if (focused) element.querySelector("button")?.focus({ preventScroll: true })
  }
}

class Conversation {
  constructor(parent, agent, seesChanges) {
    this.agent = agent
    this.place = {}
    this.opened = new Set()
    this.whole = new Set()
    this.passages = new Map()
    this.following = true

    this.older = el("button", { class: "button older", hidden: "" }, "Show older turns")
    this.list = el("div", {})
    this.status = el("p", { class: "status", role: "status" }, "Reading…")
    const content = el("div", {}, this.older, this.list, this.status)
    this.scroller = el("section", { class: "scroller", tabindex: 0, "aria-label": "Conversation" }, content)
    this.latest = el("button", { class: "button latest", hidden: "" }, icon("arrow_downward"), "Latest")
    this.root = el(
      "div",
      { class: "board conversation" },
      seesChanges && agentTabs(agent, "Conversation"),
      this.scroller,
      this.latest,
    )
    parent.append(this.root)

    this.older.addEventListener("click", () => this.ask({ older: true }))
    this.latest.addEventListener("click", () => this.follow(true))
    this.list.addEventListener("click", (event) => this.click(event.target.closest("button")?.dataset ?? {}))
    this.scroller.addEventListener("scroll", () => this.scrolled())
    const resized = new ResizeObserver(() => this.following && this.follow(true))
    for (const each of [content, this.scroller]) resized.observe(each)
    refreshAges(this.root)
  }

  get atTheEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller
    return scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX
  }

  // Only scrolling up stops the following, since the end also moves away when the conversation grows.
  scrolled() {
    if (this.atTheEnd || this.scroller.scrollTop < this.top) this.following = this.atTheEnd
    this.top = this.scroller.scrollTop
    this.latest.hidden = this.following
  }

  follow(following) {
    this.following = following
    if (following) this.scroller.scrollTop = this.scroller.scrollHeight
    this.top = this.scroller.scrollTop
    this.latest.hidden = following
  }

  click({ fold, whole }) {
    if (whole) this.whole.add(whole)
    else if (fold) this.opened.delete(fold) || this.opened.add(fold)
    if (whole || fold) this.ask({})
  }

  // Asks for older or unfolded passages, without moving the reader's scroll position.
  ask(place) {
    Object.assign(this.place, place)
    this.asked = true
    this.subscribe()
  }

  subscribe() {
    const query = { ...this.place, opened: [...this.opened], whole: [...this.whole] }
    return watch(this.root, ["conversation", [this.agent, query]], (excerpt) => this.show(excerpt))
  }

  show({ rows, problem, source, since = null, has_older, working, below }) {
    if (problem) return void (this.status.textContent = problem)
    const moved = source !== this.place.source
    if (moved) { for (const each of [this.opened, this.whole]) each.clear() }
    // A tab that is left on a busy agent for days starts again from the latest page now and then.
    const overgrown = this.following && !this.asked && rows.length > MAX_KEPT_AT_THE_END
    this.place = { source, since: overgrown ? null : since }
    this.subscribe()
    this.root.dataset.below = below

    const top = this.scroller.getBoundingClientRect().top
    const anchor = [...this.list.children].find((element) => element.getBoundingClientRect().bottom > top)
    const anchoredAt = anchor?.getBoundingClientRect().top
    this.arrange(rows)
    this.older.hidden = !has_older
    this.status.textContent = working ? "Working…" : rows.length || source === "journal" ? "" : "Nothing was said yet."
    if (anchor?.isConnected) this.scroller.scrollTop += anchor.getBoundingClientRect().top - anchoredAt
    this.follow(moved || (this.asked ? this.atTheEnd : this.following))
    this.asked = false
  }

  arrange(passages) {
    const wanted = new Set(passages.map(({ id }) => id))
    for (const [id, element] of this.passages) {
      if (wanted.has(id)) continue
      element.remove()
      this.passages.delete(id)
    }
    let next = this.list.firstChild
    for (const passage of passages) {
      let element = this.passages.get(passage.id)
      if (element?.passage !== passage) {
        element ? redraw(element, draw(passage)) : this.passages.set(passage.id, element = draw(passage))
        element.passage = passage
      }
      element === next ? (next = next.nextSibling) : this.list.insertBefore(element, next)
    }
  }
}

export default function ({ parentElement, data: [agent, seesChanges] }) {
  const conversation = (parentElement.conversation ??= new Conversation(parentElement, agent, seesChanges))
  keepDrafts()
  return conversation.subscribe()
}
