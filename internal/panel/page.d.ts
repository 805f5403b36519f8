// What the server sends the page. The Go types in this package are the source.

interface Place { path: string; line: number; col?: number; in?: string; source?: string }
interface Problem extends Place { severity: string; message: string }
interface Value { name: string; value?: string; type?: string; error?: string }
interface Frame extends Place { frame: number; library?: boolean; stale?: boolean; count?: number }
interface Syntax { comment: string; block: string[] | null; quotes: string[] | null; long: string[] | null }
interface Job { id: string; title: string; running: boolean }
interface Session { id: string; title: string; state: string; place?: Place }

interface Summary {
  id: number; title: string; client: string; paths: string[]; began: string;
  state: "pending" | "accepted" | "rejected" | "failed"; reason?: string; edit?: string;
}

interface State {
  workspace: string; run: boolean; review: boolean; reviews: Summary[]; sessions: Session[]; jobs: Job[]; opened: Place; screenshot: string;
  documents: Place[];
  edits: { id: string; state: string; files: { path: string }[] | null }[];
}

interface Comparison {
  path: string; action: string; from?: string; before: string; after: string; editable?: boolean; syntax: Syntax | null;
  hunks: { before: [number, number]; after: [number, number] }[];
}

interface Proposal { title: string; files: Comparison[]; command?: string[]; dir?: string; checked: boolean; caused?: Problem[]; cured?: number; partial?: string }
interface Stop extends Frame { reason: string; message?: string; locals: Value[]; watches?: Value[] }
interface Breakpoint extends Place { id: number; state: string; why?: string; condition?: string; exception?: string; on_write?: string }
interface TraceRow { kind: string; target?: number; line?: number; depth?: number; name?: string; args?: Value[]; values?: Value[]; after?: Value[]; result?: string }
interface Trace { title: string; targets: Place[]; rows: TraceRow[]; notes?: string[]; end: { how: string } }
interface Profile { subject: string; total: number; flame_graph?: string; sites: (Place & { function: string; own: number })[] }

interface TestReport {
  ok: boolean; passed: number; failed: number; crashed: number; timed_out: number; skipped: number; seconds: number;
  failures: (Place & { test: string; outcome: string; message: string })[]; problems?: Problem[]; errors?: string[];
}

interface Activity {
  calls: { number: number; client: string; title: string; effect: string; began: string; running?: boolean; ms: number; failed?: boolean; answer: string }[];
  inspecting: number; driving: number; bytes: number; accepted: number; rejected: number;
  usage: {
    sessions: number; dollars: number; unpriced: number;
    input_tokens: number; output_tokens: number; cache_creation_input_tokens: number; cache_read_input_tokens: number;
  };
}

/** A view fills its root, and gives the function that brings it up to date. signal ends when it is left. */
type Mount = (root: HTMLElement, signal: AbortSignal) => (state: State, topics: string[]) => void | Promise<void>;
type Child = Node | string | false | null | undefined;
