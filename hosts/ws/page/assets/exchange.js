// One request from a form to its answer, with the person's say if it writes.
import { askPerson, confirmWrite } from "./confirm.js";
import { parse } from "./json.js";
import { send } from "./mcp.js";

const REFUSAL = /^([^:\n]+: )?refused: /;
const COUNT_CHANGED = /refused: expect_rows /;
const SAVED_ROWS = /\bundo_id (\w{26})\b/;

const failureOf = ({ result }) => (result?.isError && result.content?.[0]?.text) || "";

// outcomeOf uses the words of the server's history.
export function outcomeOf(response) {
  if (REFUSAL.test(failureOf(response))) return "refused";
  return response.error || response.result.isError ? "error" : "ok";
}

// undoIDOf reads a tool's text, as a compact server sends no structured content.
export function undoIDOf(response) {
  const { isError, content } = response.result ?? {};
  if (isError) return failureOf(response).match(SAVED_ROWS)?.[1]; // a write that stopped midway
  return content && parse(content[0].text).data?.undo_id;
}

// exchange resolves with {request, response, ms}, or with nothing if the person does not run the write.
// onStage hears "running", "asked" or "writing".
export async function exchange(method, params, signal, onStage) {
  onStage("running");
  let answer = await send(method, params, { signal, onQuestion: askPerson });
  if (!answer.needs_confirmation) return answer;
  let refusal;
  do {
    onStage("asked");
    const approved = await confirmWrite(params, signal, refusal);
    if (!approved) return undefined;
    onStage("writing");
    answer = await send(method, approved, { signal, confirmed: true, onQuestion: askPerson });
    refusal = failureOf(parse(answer.response));
  } while (COUNT_CHANGED.test(refusal));
  document.dispatchEvent(new Event("wrote")); // the schema may have changed
  return answer;
}
