// Handles the Copy button of every code block in a tab, whichever component drew it.

const SHOWN_MS = 1500

async function copy(button) {
  const code = button.nextElementSibling
  // Over plain HTTP from another machine, a browser has no clipboard API.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent)
  else {
    getSelection().selectAllChildren(code)
    document.execCommand("copy")
  }
  button.textContent = "Copied"
  setTimeout(() => (button.textContent = "Copy"), SHOWN_MS)
}

export function listenForCopy() {
  document.addEventListener("click", (event) => {
    const [target] = event.composedPath()
    if (target.matches?.(".code-block > .copy")) copy(target)
  })
}
