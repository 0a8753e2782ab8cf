// A modal box of our own, which opens at once and asks nothing of the server.

import { el } from "./dom.js"

export function overlay(label, ...content) {
  const box = el("dialog", { class: "overlay", "aria-label": label }, ...content)
  box.addEventListener("click", (event) => event.target === box && box.close())
  // Streamlit's dialogs are in the document, where anyone can look for them. This one is inside a component.
  box.addEventListener("close", () => document.body.removeAttribute("data-overlay"))
  const open = () => {
    if (!box.isConnected) return
    document.body.toggleAttribute("data-overlay", true)
    box.showModal()
  }
  return { box, open }
}
