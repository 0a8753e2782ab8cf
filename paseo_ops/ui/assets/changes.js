// An agent's changed files, with comments drafted beside their lines. Drafts last as long as the tab, reloads included.

import { el } from "./dom.js"

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`

function placeOf(row) {
  const [old, current] = [...row.querySelectorAll("i")].map((number) => Number(number.dataset.number))
  return { line: current || old, removed: !current, quote: row.querySelector("code").textContent }
}

class Changes {
  constructor(parent, agent) {
    this.agent = agent
    this.send = null
    this.cards = new Map()
    this.storageKey = `paseo-ops.comments.${agent}`
    this.comments = JSON.parse(sessionStorage.getItem(this.storageKey) ?? "[]")
    this.summary = el("span", {})
    this.requestButton = el("button", { class: "request" }, "Request changes")
    this.requestButton.onclick = () => this.request()
    this.strays = el("div", { class: "strays" })
    this.list = el("div", {})
    this.root = el("div", { class: "changes markup" }, el("div", { class: "bar" }, this.summary, this.requestButton))
    this.root.append(this.strays, this.list)
    parent.append(this.root)
  }

  get written() {
    return this.comments.filter((comment) => comment.text.trim())
  }

  show(filesJson, sent) {
    const kept = this.comments.filter((comment) => !sent.includes(comment.id))
    if (filesJson === this.filesJson && kept.length === this.comments.length) return
    this.filesJson = filesJson
    this.files = JSON.parse(filesJson)
    this.comments = kept
    const before = this.cards
    this.cards = new Map(this.files.map((file) => [file.key, this.card(file, before.get(file.key))]))
    this.list.replaceChildren(...this.cards.values())
    for (const editor of this.root.querySelectorAll(".comment-box")) editor.remove()
    for (const comment of this.comments) this.place(comment)
    this.save()
  }

  card(file, before) {
    const drawn = JSON.stringify(file)
    if (before?.drawn === drawn) return before
    const comment = el("button", { class: "on-file", "aria-label": `Comment on ${file.path}` }, "Comment")
    const summary = el(
      "summary",
      {},
      el("span", { class: "path" }, file.path),
      file.label && el("span", { class: "label" }, file.label),
      el("span", { class: "facts" }, (file.facts ?? []).join(" · ")),
      file.added && el("span", { class: "added" }, `+${file.added}`),
      file.removed && el("span", { class: "removed" }, `−${file.removed}`),
      comment,
    )
    const body = file.html
      ? Object.assign(el("div", {}), { innerHTML: file.html })
      : el("p", { class: "soft" }, file.note ?? "Reading…")
    const card = Object.assign(el("details", {}, summary, body), { open: Boolean(file.opened), drawn })
    card.ontoggle = () => card.open && !file.html && !file.note && this.unfold()
    comment.onclick = () => this.begin(file, {})
    body.onclick = ({ target }) => {
      const row = target.closest(".diff > div:not(.header, .comment-box) > :is(i, b)")?.parentElement
      if (row) this.begin(file, placeOf(row))
    }
    return card
  }

  // All that are open, since a trigger can be overtaken by the next.
  unfold() {
    this.send("unfold", [...this.cards].filter(([, card]) => card.open).map(([key]) => key))
  }

  begin(file, where) {
    const comment = { id: String(Math.random()), file: file.key, path: file.path, text: "", ...where }
    this.comments.push(comment)
    this.place(comment).querySelector("textarea").focus()
  }

  // A comment whose line has changed or gone stays in sight, above the files.
  place(comment) {
    const card = this.cards.get(comment.file)
    const isIts = ({ line, removed, quote }) =>
      line === comment.line && removed === comment.removed && quote === comment.quote
    const anchor = comment.line
      ? [...(card?.querySelectorAll(".diff > :is(.add, .remove, .context)") ?? [])].find((row) => isIts(placeOf(row)))
      : card?.querySelector("summary")
    const editor = this.editor(comment)
    if (anchor) {
      card.open = true
      anchor.after(editor)
    } else this.strays.append(editor)
    return editor
  }

  editor(comment) {
    const where = comment.line ? `${comment.path}:${comment.line}` : comment.path
    const text = el("textarea", { "aria-label": `Comment on ${where}`, rows: 2 }, comment.text)
    const remove = el("button", {}, "Remove")
    const editor = el("div", { class: "comment-box" }, el("span", { class: "soft" }, where), remove, text)
    text.oninput = () => {
      comment.text = text.value
      this.save()
    }
    remove.onclick = () => {
      this.comments = this.comments.filter((other) => other !== comment)
      editor.remove()
      this.save()
    }
    return editor
  }

  save() {
    sessionStorage.setItem(this.storageKey, JSON.stringify(this.written))
    const total = (name) => this.files.reduce((sum, file) => sum + (file[name] ?? 0), 0).toLocaleString("en")
    const comments = this.written.length ? counted(this.written.length, "comment") : "Click a line's number to comment"
    const files = counted(new Set(this.files.map((file) => file.path)).size, "file")
    const figures = `${files}, +${total("added")} −${total("removed")} · ${comments}`
    this.summary.textContent = this.files.length ? figures : "No file differs."
  }

  request() {
    const byPlace = (a, b) => a.path.localeCompare(b.path) || (a.line ?? 0) - (b.line ?? 0)
    this.send("request", { comments: this.written.sort(byPlace) })
  }
}

export default function ({ parentElement, data: [{ agent, files, sent, can_request }], setTriggerValue }) {
  if (parentElement.changes?.agent !== agent) {
    parentElement.changes?.root.remove()
    parentElement.changes = new Changes(parentElement, agent)
  }
  parentElement.changes.send = setTriggerValue
  parentElement.changes.requestButton.hidden = !can_request
  parentElement.changes.show(files, sent)
}
