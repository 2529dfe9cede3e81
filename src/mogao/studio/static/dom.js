// Small tools for the page's elements.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const fromTemplate = (id) => $(`template#${id}`).content.firstElementChild.cloneNode(true);
export const clamp = (number, low, high) => Math.min(Math.max(number, low), high);

export function draw(canvas, picture) {
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  for (const dimming of canvas.getAnimations()) dimming.currentTime = 0; // Pictures that keep coming are not dimmed.
}

export async function drawBlob(canvas, blob) {
  const picture = await createImageBitmap(blob);
  draw(canvas, picture);
  picture.close();
}

// An element that already has the text is left alone, and so is a selection in it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A field that is being typed in keeps what is typed.
export function setValue(input, value) {
  const isTyping = input === document.activeElement && ["text", "number"].includes(input.type);
  if (!isTyping && input.value !== String(value)) input.value = value;
}

export function setProperties(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(`--${name}`, value);
}

// One child for each item. Children that stay are the same elements, so they keep their focus.
export function showList(parent, items, keyOf, create, update) {
  const kept = new Map([...parent.children].map((child) => [child.key, child]));
  const children = items.map((item) => kept.get(keyOf(item)) ?? Object.assign(create(item), { key: keyOf(item) }));
  for (const child of kept.values()) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    update?.(child, items[index], index);
  });
}
