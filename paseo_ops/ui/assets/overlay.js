// A modal box of our own, which opens at once and asks nothing of the server.

import { el } from "./dom.js"
import { dialog } from "./streamlit.js"

const boxes = []

// Whether the page is covered by an overlay, or by a dialog of Streamlit's.
export const isCovered = () => !!dialog() || boxes.some((box) => box.open && box.isConnected)

export function overlay(label, ...content) {
  const box = el("dialog", { class: "overlay", "aria-label": label }, ...content)
  boxes.push(box)
  box.addEventListener("click", (event) => event.target === box && box.close())
  return { box, open: () => box.isConnected && box.showModal() }
}
