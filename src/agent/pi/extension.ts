// Gives Pi what it lacks for jeff: a reply that fits a schema, and limits on its tools.
// Pi runs with its built-in tools off, so if this fails to load the model can touch nothing.

import { execFileSync } from "node:child_process";
import { access, readFile, realpath, stat } from "node:fs/promises";
import { relative, resolve } from "node:path";
import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import * as tools from "@earendil-works/pi-coding-agent";

interface Call {
    answerTool: string;
    schema: tools.ToolDefinition["parameters"];
    hidden: string[];
    /** `wrapper` is shell text that runs the command behind it in the sandbox. */
    shell: { wrapper: string; mayEdit: boolean; isConfined: boolean } | null;
}

const call: Call = JSON.parse(process.env.JEFF_PI_CALL ?? "");
const folder = process.cwd();

const liesIn = (path: string, above: string): boolean => `${path}/`.startsWith(`${above}/`);

/** Where a path really leads, if the agent may read that. One with a shell of jeff's comes here only if it has no sandbox. */
async function visible(path: string): Promise<string> {
    const real = await realpath(resolve(folder, path));
    const isOutside = !call.shell && !liesIn(real, folder);
    if (isOutside || call.hidden.some((hidden) => liesIn(real, hidden))) throw new Error("This file is not for you to read.");
    return real;
}

/** Runs a program on a file from inside the sandbox, so that no path or link can lead out of it. */
function inSandbox(wrapper: string, program: string, path: string, input = ""): Buffer {
    return execFileSync("/bin/sh", ["-c", `exec ${wrapper} ${program} "$0"`, path], { input, stdio: "pipe", maxBuffer: Infinity });
}

const sandbox = call.shell?.isConfined ? call.shell.wrapper : null;
const reading = sandbox
    ? {
          access: async (path: string): Promise<void> => void inSandbox(sandbox, "test -r", path),
          readFile: async (path: string): Promise<Buffer> => inSandbox(sandbox, "cat --", path),
      }
    : { access, readFile: async (path: string): Promise<Buffer> => readFile(await visible(path)) };

/** A glob makes ripgrep search ignored files too, so their lines are taken out afterwards. */
const grep: ReturnType<typeof tools.createGrepToolDefinition> = {
    ...tools.createGrepToolDefinition(folder),
    async execute(...parameters) {
        let start = folder;
        const isDirectory = async (path: string): Promise<boolean> => (await stat((start = await visible(path)))).isDirectory();
        const found = await tools.createGrepToolDefinition(folder, { operations: { isDirectory } }).execute(...parameters);
        const lines = found.content.flatMap((part) => (part.type === "text" ? part.text.split("\n") : []));
        const names = call.hidden.map((hidden) => relative(start, hidden));
        const isOf = (line: string, name: string): boolean => line.startsWith(name) && /^(\/|:\d+:|-\d+-)/.test(line.slice(name.length));
        const shown = lines.filter((line) => !names.some((name) => isOf(line, name)));
        return { content: [{ type: "text", text: shown.join("\n") || "No matches found" }], details: undefined };
    },
};

const find: ReturnType<typeof tools.createFindToolDefinition> = {
    ...tools.createFindToolDefinition(folder),
    execute: async (id, input, ...rest) => tools.createFindToolDefinition(folder).execute(id, { ...input, path: await visible(input.path ?? ".") }, ...rest),
};

const ls: ReturnType<typeof tools.createLsToolDefinition> = {
    ...tools.createLsToolDefinition(folder),
    execute: async (id, input, ...rest) => tools.createLsToolDefinition(folder).execute(id, { ...input, path: await visible(input.path ?? ".") }, ...rest),
};

function registerShell(pi: tools.ExtensionAPI, wrapper: string, mayEdit: boolean): void {
    const spawnHook: tools.BashSpawnHook = ({ command, cwd, env }) => ({
        command: `exec env -u JEFF_PI_CALL -u JEFF_PI_COMMAND ${wrapper} bash -c "$JEFF_PI_COMMAND"`,
        cwd,
        env: { ...env, JEFF_PI_COMMAND: command },
    });
    pi.registerTool(tools.createBashToolDefinition(folder, { spawnHook }));
    if (!mayEdit) return;

    const confined = (program: string) => async (path: string, input = ""): Promise<void> => void inSandbox(wrapper, `${program} --`, path, input);
    const operations = { ...reading, writeFile: confined("tee"), mkdir: confined("mkdir -p") };
    pi.registerTool(tools.createWriteToolDefinition(folder, { operations }));
    pi.registerTool(tools.createEditToolDefinition(folder, { operations }));
}

export default function (pi: tools.ExtensionAPI): void {
    pi.registerTool({
        name: call.answerTool,
        label: "Reply",
        description: "Send your reply. Call this once, by itself, as your last act; nothing else that you write is read.",
        parameters: call.schema,
        execute: async (_id, reply) => ({ content: [{ type: "text", text: "Received." }], details: reply, terminate: true }),
    });
    pi.registerTool(tools.createReadToolDefinition(folder, { operations: reading }));
    if (call.shell) {
        registerShell(pi, call.shell.wrapper, call.shell.mayEdit);
    } else {
        pi.registerTool(grep);
        pi.registerTool(find);
        pi.registerTool(ls);
    }

    // Each provider words its errors in its own way, and only Pi knows them all.
    pi.on("message_end", ({ message }) => {
        if (message.role !== "assistant" || message.stopReason !== "error") return undefined;
        const kind = { isOverflow: isContextOverflow(message), isTransient: isRetryableAssistantError(message) };
        return { message: { ...message, ...kind } };
    });
}
