// For `deno check`, which is there to find names that do not exist. The scripts have no casts and keep state on
// elements, so any property of an element is let through.
interface EventTarget {
  [property: string]: any
}
