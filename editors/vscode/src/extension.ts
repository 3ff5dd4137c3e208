import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandSignature,
  LanguageClient,
} from "vscode-languageclient/node";

let client: LanguageClient | undefined;

let status: vscode.StatusBarItem;

/** Changes to the server are made one after another, so that two never run at once. */
let latest: Promise<void> = Promise.resolve();

export function activate(context: vscode.ExtensionContext): Promise<void> {
  status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  status.tooltip = "Choose the environment whose values tflive shows";
  context.subscriptions.push(
    status,
    vscode.window.onDidChangeActiveTextEditor(showEnvironment),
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
        { scheme: "file", pattern: "**/*.{tf,tfx,tofu,tfvars,tf.json,tofu.json,tfvars.json,hcl,tftest.json,tftpl}" },
        { scheme: "file", pattern: "**/.tflive.hcl" },
      ],
      initializationOptions: (): unknown => vscode.workspace.getConfiguration("tflive"),
      middleware: {
        executeCommand: pickFromList,
        // Lenses are asked for whenever the environment may have changed.
        provideCodeLenses: (document, token, next): vscode.ProviderResult<vscode.CodeLens[]> => {
          void showEnvironment();
          return next(document, token);
        },
      },
    },
  );
  try {
    await client.start();
    await showEnvironment();
  } catch {
    void vscode.window.showErrorMessage(`Cannot run "${command} lsp". Install tflive, or set tflive.path.`);
  }
}

/** Names the environment of the active file in the status bar, if it has a choice of them. */
async function showEnvironment(): Promise<void> {
  const uri = vscode.window.activeTextEditor?.document.uri.toString();
  const subject = { uri, environment: true };
  const request = { command: "tflive.environment", arguments: [subject] };
  const asked = uri === undefined ? undefined : client?.sendRequest("workspace/executeCommand", request);
  const name: unknown = await asked?.catch(() => undefined);
  if (typeof name !== "string") {
    status.hide();
    return;
  }
  // A backslash keeps `$(...)` in a name from being shown as an icon.
  status.text = `$(layers) ${name.replaceAll("$(", () => "\\$(")}`;
  status.command = { title: "Choose the environment", command: "tflive.pick", arguments: [subject] };
  status.show();
}

/** Offers the choices in a searchable list, where the server alone could offer only a row of buttons. */
async function pickFromList(command: string, args: unknown[], next: ExecuteCommandSignature): Promise<unknown> {
  const [subject] = args;
  if (command !== "tflive.pick" || typeof subject !== "object" || subject === null || "choice" in subject) {
    return next(command, args);
  }
  const choices = (await next("tflive.choices", args)) as string[] | null;
  const choice = await vscode.window.showQuickPick(choices ?? [], { placeHolder: "Show the values of" });
  if (choice !== undefined) {
    await next(command, [{ ...subject, choice }]);
    await showEnvironment();
  }
  return undefined;
}
