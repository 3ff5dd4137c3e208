import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandSignature,
  LanguageClient,
} from "vscode-languageclient/node";

let client: LanguageClient | undefined;

/** Changes to the server are made one after another, so that two never run at once. */
let latest: Promise<void> = Promise.resolve();

export function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("tflive.restart", restart),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("tflive.path")) {
        await restart();
      } else if (change.affectsConfiguration("tflive")) {
        await client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
      }
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return latest.then(stop);
}

function restart(): Promise<void> {
  latest = latest.then(stop).then(start);
  return latest;
}

async function stop(): Promise<void> {
  const running = client;
  client = undefined;
  // One that has crashed or never started cannot be shut down, and need not be.
  await running?.dispose().catch(() => undefined);
}

async function start(): Promise<void> {
  const command = vscode.workspace.getConfiguration("tflive").get("path", "tflive");
  client = new LanguageClient(
    "tflive",
    "tflive",
    // Not in the opened folder, where Windows would look for the command first.
    { command, args: ["lsp"], options: { cwd: __dirname } },
    {
      documentSelector: [
        { scheme: "file", pattern: "**/*.{tf,tfx,tofu,tfvars,tf.json,tofu.json,tfvars.json,tfmock.hcl,tftpl}" },
        { scheme: "file", pattern: "**/.tflive.hcl" },
      ],
      initializationOptions: (): unknown => vscode.workspace.getConfiguration("tflive"),
      middleware: { executeCommand: pickFromList },
    },
  );
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot run "${command} lsp". Install tflive, or set tflive.path.`);
  }
}

/** Offers the instances in a searchable list, where the server alone could offer only a row of buttons. */
async function pickFromList(command: string, args: unknown[], next: ExecuteCommandSignature): Promise<unknown> {
  const [subject] = args;
  if (command !== "tflive.pick" || typeof subject !== "object" || subject === null || "choice" in subject) {
    return next(command, args);
  }
  const choices = (await next("tflive.choices", args)) as string[] | null;
  const choice = await vscode.window.showQuickPick(choices ?? [], { placeHolder: "Show the values of" });
  return choice === undefined ? undefined : next(command, [{ ...subject, choice }]);
}
