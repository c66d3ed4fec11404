// Requests. Each ends in an answer or in a Trouble, whose message is for the user.

const PATIENCE_SECONDS = 30;

export class Trouble extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const noAnswer = () => new Trouble("The server does not answer. Check that “msdasr serve” is still running.");

// `slow` work is waited for without limit.
export async function call(method, path, body, { slow = false, signal } = {}) {
  const control = new AbortController(), json = body && !(body instanceof Blob);
  const timer = slow ? 0 : setTimeout(() => control.abort(), 1000 * PATIENCE_SECONDS);
  signal?.addEventListener("abort", () => control.abort());
  let response, answer;
  try {
    const headers = json ? { "Content-Type": "application/json" } : {};
    response = await fetch(`api/${path}`, { method, headers, body: json ? JSON.stringify(body) : body, signal: control.signal });
    const isJson = response.status !== 204 && response.headers.get("Content-Type") === "application/json";
    answer = await (isJson ? response.json() : response.blob());
  } catch {
    throw signal?.aborted ? signal.reason : noAnswer();
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  const fallback = response.status === 413 ? "That is too large for the server." : "The server failed. Its window says why.";
  throw new Trouble(answer.detail ?? fallback, response.status);
}
