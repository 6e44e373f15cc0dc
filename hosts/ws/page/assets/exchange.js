// One request from a form to its answer, with the person's say if it writes.
import { askPerson, confirmWrite, RESTARTED } from "./confirm.js";
import { parse } from "./json.js";
import { send } from "./mcp.js";

const REFUSAL = /^([^:\n]+: )?refused: /;
const COUNT_CHANGED = /refused: expect_rows /;
const SAVED_ROWS = /\bundo_id (\w{26})\b/;
// Under --confirm token the server leaves its question to the client.
const TOKEN_AND_QUESTION = /^[^:\n]+: refused: this write may lose data[^]*?with confirm: "([^"]+)".*\n\n([^]*)/;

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

const hasRun = (answer) => answer?.response && outcomeOf(parse(answer.response)) === "ok";

// sendApproved resolves with nothing if the server has a question, and the person says no.
async function sendApproved(call, session, signal) {
  let declined = false;
  async function onQuestion(question, ended) {
    const yes = await askPerson(question, ended);
    declined = !yes && !ended.aborted;
    return yes;
  }
  const answer = await send("tools/call", call, { signal, confirmed: true, session, onQuestion });
  if (answer.needs_confirmation) return answer;
  document.dispatchEvent(new Event("wrote")); // the schema may have changed
  const [, confirm, question] = failureOf(parse(answer.response)).match(TOKEN_AND_QUESTION) ?? [];
  if (!confirm) return declined ? undefined : answer;
  return (await askPerson(question, signal)) ? sendApproved({ ...call, arguments: { ...call.arguments, confirm } }, session, signal) : undefined;
}

// whatChanged says why a write was not run as it was previewed, or nothing.
function whatChanged(answer) {
  if (answer.needs_confirmation) return RESTARTED;
  const failure = failureOf(parse(answer.response));
  return COUNT_CHANGED.test(failure) && "The data changed after the preview, so nothing was run and this is a new one.";
}

async function write(call, signal, onStage, reason) {
  onStage("asked");
  const approval = await confirmWrite(call, signal, reason);
  if (!approval) return undefined;
  const { creation, isEdited, session } = approval;
  if (isEdited) { // neither step is as it was previewed
    const created = await write(creation, signal, onStage);
    return hasRun(created) ? write(approval.call, signal, onStage) : created;
  }
  onStage("writing");
  let answer = creation && (await sendApproved(creation, session, signal));
  if (!creation || hasRun(answer)) answer = await sendApproved(approval.call, session, signal);
  const change = answer && whatChanged(answer);
  return change ? write(call, signal, onStage, change) : answer;
}

// exchange resolves with {request, response, ms}, or with nothing if the person does not run the write.
// onStage hears "running", "asked" or "writing".
export async function exchange(method, params, signal, onStage) {
  onStage("running");
  const answer = await send(method, params, { signal, onQuestion: askPerson });
  return answer.needs_confirmation ? write(params, signal, onStage) : answer;
}
