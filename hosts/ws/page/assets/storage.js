// What outlives a reload. A tab finds its own values, and a new tab the latest of any.

const MAY_HOLD_SECRET = /password|secret|:\/\/[^/\s]*@/i;

export const recall = (key) => JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key));

// remember throws if the browser has no room for the value.
export function remember(key, value) {
  const text = JSON.stringify(value);
  sessionStorage.setItem(key, text);
  if (!MAY_HOLD_SECRET.test(text)) localStorage.setItem(key, text);
}
