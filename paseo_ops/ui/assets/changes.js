// An agent's changes: the branch's live header, the task and the summary, and the changed files with comments drafted
// beside their lines. Drafts last as long as the tab, reloads included.

import { agentTabs } from "./agent_tabs.js"
import { Board } from "./board.js"
import { age, el, fill } from "./dom.js"
import { watch } from "./feed.js"

const FILES_AT_ONCE = 200
const FILTER_FROM = 12
const WIDE = matchMedia("(min-width: 1100px)").matches

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`
const fold = (heading, open, ...body) => Object.assign(el("details", {}, el("summary", {}, heading), ...body), { open })
const lineCounts = ({ added, removed }) => [
  added && el("span", { class: "added" }, `+${added}`),
  removed && el("span", { class: "removed" }, `−${removed}`),
]

function prose([heading, html]) {
  const text = el("div", { class: "markup said", tabindex: 0, role: "group", "aria-label": heading })
  return fold(heading, WIDE, Object.assign(text, { innerHTML: html }))
}

function commitList({ commits = [], commit_count }) {
  const item = ({ title, facts, at }) => el("li", {}, title, el("small", {}, `${facts.join(" · ")} · `, age(at)))
  const more = commit_count > commits.length && el("p", { class: "soft" }, `These are ${commits.length} of them.`)
  return commit_count &&
    fold(counted(commit_count, "commit"), false, el("ul", { class: "commits" }, ...commits.map(item)), more)
}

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
    this.requestButton = el("button", { class: "button request" })
    this.requestButton.onclick = () => this.request()
    const header = el("header", {})

    this.filter = el("input", { type: "search", placeholder: "Filter files", "aria-label": "Filter files" })
    this.filter.oninput = () => this.drawFiles()
    this.index = el("ul", {})
    this.fileFold = fold(
      "",
      WIDE,
      this.filter,
      this.index,
      el("p", { class: "soft" }, "Click a line's number to comment."),
    )
    this.limit = FILES_AT_ONCE
    this.more = el("button", { class: "button" })
    this.more.onclick = () => {
      this.limit += FILES_AT_ONCE
      this.drawFiles()
    }
    this.none = el("p", { class: "soft" })
    this.about = el("aside", { class: "about", "aria-label": "About these changes" })

    this.output = el("pre", { tabindex: 0 })
    this.check = Object.assign(fold(WIDE ? "The check's output" : "Check", false, this.output), {
      className: "check",
      hidden: true,
    })
    const since = el("input", { type: "checkbox" })
    since.onchange = () => this.send("since", [since.checked])
    this.since = el("label", { class: "since" }, since, "Only what changed since your last review")
    this.strays = el("div", { class: "strays" })
    this.list = el("div", {})
    const files = el("div", { class: "files markup" }, WIDE && this.check, this.since, this.strays, this.list)
    files.append(this.none, this.more)
    this.root = el("div", { class: "board changes" }, header, el("div", { class: "panes" }, this.about, files))
    parent.append(this.root)
    this.board = new Board(header, { key: "branch" })
    header.append(agentTabs(agent, "Changes"))
    header.lastChild.append(this.requestButton)
    new ResizeObserver(() => this.root.style.setProperty("--header-height", `${header.offsetHeight}px`)).observe(header)
  }

  // The check's output scrolls with the diff, so that the sticky header stays short.
  showHeader(content, isNew) {
    const [{ blocks = [], badge } = {}] = content.rows
    this.board.draw({ ...content, rows: content.rows.map((row) => ({ ...row, blocks: [] })) }, isNew)
    if (this.check.hidden) this.check.open = WIDE && badge?.tone !== "green"
    this.check.hidden = !blocks.length
    fill(this.output, blocks, () => [el("span", {}, blocks.map(({ text }) => text).join("\n\n"))])
  }

  showAbout(about) {
    fill(
      this.about,
      about,
      () => [...about.texts?.map(prose) ?? [], commitList(about), this.fileFold, !WIDE && this.check],
    )
  }

  // The list and the cards have the same files: the first that the filter leaves, since thousands are slow to draw.
  drawFiles() {
    const wanted = this.filter.value.toLowerCase()
    const found = this.files.filter(({ path }) => path.toLowerCase().includes(wanted))
    const shown = found.slice(0, this.limit)
    const item = (file) => {
      const jump = el("button", { title: file.path }, el("span", {}, el("bdi", {}, file.path)), ...lineCounts(file))
      jump.onclick = () => this.jumpTo(this.cards.get(file.key))
      return el("li", {}, jump)
    }
    fill(this.index, shown.map(({ key, added, removed }) => [key, added, removed]), () => shown.map(item))
    this.more.hidden = shown.length === found.length
    this.more.textContent = `Show more of the other ${(found.length - shown.length).toLocaleString("en")}`
    this.none.hidden = shown.length > 0
    this.none.textContent = wanted ? "No file matches the filter." : "No file differs."

    // Cards that stay are not moved, which keeps the reader's place.
    const before = this.cards
    const focused = this.root.getRootNode().activeElement
    this.cards = new Map(shown.map((file) => [file.key, this.card(file, before.get(file.key))]))
    for (const [key, card] of before) if (this.cards.get(key) !== card) card.remove()
    ;[...this.cards].forEach(([key, card], place) => {
      if (this.list.children[place] !== card) this.list.insertBefore(card, this.list.children[place] ?? null)
      if (before.get(key)?.firstChild === focused) card.firstChild.focus({ preventScroll: true })
    })
    for (const editor of this.root.querySelectorAll(".comment-box")) editor.remove()
    for (const comment of this.comments) this.place(comment)
  }

  jumpTo(card) {
    card.open = true
    card.scrollIntoView()
    card.firstChild.focus({ preventScroll: true })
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
    const total = (name) => this.files.reduce((sum, file) => sum + (file[name] ?? 0), 0).toLocaleString("en")
    const count = counted(new Set(this.files.map((file) => file.path)).size, "file")
    this.fileFold.firstChild.replaceChildren(count, el("span", {}, `+${total("added")} −${total("removed")}`))
    this.filter.hidden = this.files.length < FILTER_FROM
    this.drawFiles()
    this.save()
  }

  card(file, before) {
    const drawn = JSON.stringify(file)
    if (before?.drawn === drawn) return before
    const comment = el(
      "button",
      { class: "button on-file", "aria-label": `Comment on the file ${file.path}` },
      "Comment on the file",
    )
    const summary = el(
      "summary",
      {},
      el("span", { class: "path" }, file.path),
      file.label && el("span", { class: "label" }, file.label),
      el("span", { class: "facts" }, (file.facts ?? []).join(" · ")),
      ...lineCounts(file),
    )
    const body = file.html
      ? Object.assign(el("div", {}), { innerHTML: file.html })
      : el("p", { class: "soft" }, file.note ?? "Reading…")
    const card = Object.assign(el("details", {}, summary, body, comment), { open: Boolean(file.opened), drawn })
    card.ontoggle = () => card.open && !file.html && !file.note && this.unfold()
    comment.onclick = () => this.begin(file, {})
    body.onclick = ({ target }) => {
      const row = target.closest(".diff > div:not(.header, .comment-box) > :is(i, b)")?.parentElement
      if (row) this.begin(file, placeOf(row))
    }
    return card
  }

  // Asks for the diffs of all open files, since Streamlit may drop a trigger that the next one overtakes.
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
    const isItsLine = ({ line, removed, quote }) =>
      line === comment.line && removed === comment.removed && quote === comment.quote
    const anchor = comment.line
      ? [...(card?.querySelectorAll(".diff > :is(.add, .remove, .context)") ?? [])].find((row) =>
        isItsLine(placeOf(row))
      )
      : card?.querySelector(".on-file")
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
    const remove = el("button", { class: "button" }, "Remove")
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
    this.requestButton.textContent = `Request changes${this.written.length ? ` (${this.written.length})` : ""}`
  }

  request() {
    const byPlace = (a, b) => a.path.localeCompare(b.path) || (a.line ?? 0) - (b.line ?? 0)
    this.send("request", { comments: this.written.sort(byPlace) })
  }
}

export default function ({ parentElement, data: [data], setTriggerValue }) {
  if (parentElement.changes?.agent !== data.agent) {
    parentElement.changes?.root.remove()
    parentElement.changes = new Changes(parentElement, data.agent)
  }
  const { changes } = parentElement
  changes.send = setTriggerValue
  changes.requestButton.hidden = !data.can_request
  changes.since.hidden = data.since_review === null
  changes.since.control.checked = data.since_review
  changes.showAbout(JSON.parse(data.about))
  changes.show(data.files, data.sent)
  return watch(changes.root, data.header, (content, isNew) => changes.showHeader(content, isNew))
}
