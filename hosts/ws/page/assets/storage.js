// What outlives a reload. A tab finds its own values, and a new tab the latest of any.

const MAY_HOLD_SECRET = /password|secret|client_key|:\/\/[^/\s]*@/i;

export const recall = (key) => JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key));

export const mayHoldSecret = (value) => MAY_HOLD_SECRET.test(JSON.stringify(value));

// remember keeps value for this tab, and lasting for later ones. It throws if the browser has no room.
export function remember(key, value, lasting = value) {
  sessionStorage.setItem(key, JSON.stringify(value));
  if (!mayHoldSecret(lasting)) localStorage.setItem(key, JSON.stringify(lasting));
}
