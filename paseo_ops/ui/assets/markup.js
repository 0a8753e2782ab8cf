// Shows HTML from paseo_ops/views/markup, which is sanitized there. It is a component for the theme's colours.

export default function ({ parentElement, data: [html, tallestRem] }) {
  const box = (parentElement.box ??= parentElement.appendChild(document.createElement("div")))
  box.className = "markup"
  if (tallestRem) Object.assign(box.style, { maxHeight: `${tallestRem}rem`, overflow: "auto" })
  if (box.html !== html) box.innerHTML = box.html = html
}
